import os
import socket
import string

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None)
settings.load_profile("seeded")

for name in list(os.environ):
    if name.startswith(("REFLECTORY_", "OPENAI_")):
        del os.environ[name]


@pytest.fixture(autouse=True, scope="session")
def own_folders(tmp_path_factory):
    """Conversions and databases go to a scratch folder. Downloaded models stay where they are."""
    from huggingface_hub.constants import HF_HOME

    os.environ["HF_HOME"] = HF_HOME
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME"):
        os.environ[name] = str(tmp_path_factory.mktemp(name))


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def dead_url():
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def dead_proxy(dead_url, monkeypatch):
    monkeypatch.setenv("http_proxy", dead_url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A folder with a very small, untrained BERT that reads one letter a token."""
    from transformers import BertConfig, BertModel, BertTokenizer, set_seed

    folder = tmp_path_factory.mktemp("tiny-bert")
    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *string.punctuation]
    tokens += [f"##{letter}" for letter in letters]
    BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}).save_pretrained(folder)
    set_seed(0)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=0.2,
    )
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the `reflectory` command here. Gives its exit value, output and error output."""
    from reflectory_cli.main import main

    monkeypatch.setattr("reflectory_shared.logs.configure", lambda: None)  # pytest has the logs.

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["reflectory", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run
