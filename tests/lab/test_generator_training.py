"""`reflectory train generator` from end to end, on a tiny GPT-2."""

import pytest
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel, set_seed

from reflectory_generator.local import LocalBackend
from reflectory_generator.prompt import Prompt
from reflectory_lab import training
from reflectory_lab.generator_training import IGNORED, collate
from reflectory_shared.settings import Settings


@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_only_reflections_and_their_line_ends_are_taught(name):
    tokenizer = AutoTokenizer.from_pretrained(name)
    pack = [(Prompt.of([], "Why?", said).text, f"You said {said}.") for said in ("café", "20")]
    batch = collate(tokenizer, [pack])
    [labels] = batch["shift_labels"]
    assert labels.tolist() == [batch["input_ids"][0, at + 1] for at in batch["logits_to_keep"]]
    assert tokenizer.decode(labels[labels != IGNORED]) == " You said café.\n You said 20.\n"


@pytest.fixture
def train(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "LEARNING_RATE", 0.02)
    words = ["Prompt:\nResponse: r0123456789\nReflection: Heard.\n\n"]
    gpt2 = AutoTokenizer.from_pretrained("openai-community/gpt2")
    tokenizer = gpt2.train_new_from_iterator(words, 300)
    tokenizer.save_pretrained(tmp_path / "base")
    set_seed(0)
    sizes = {"n_embd": 32, "n_layer": 1, "n_head": 2, "bos_token_id": 0, "eos_token_id": 0}
    config = GPT2Config(vocab_size=len(tokenizer), initializer_range=0.2, **sizes)
    GPT2LMHeadModel(config).save_pretrained(tmp_path / "base")

    def train(text):
        (tmp_path / "mine.csv").write_text(text)
        return cli(
            *("train", "generator", "--triples", tmp_path / "mine.csv", "--epochs", 5),
            *("--base", tmp_path / "base", "--out", tmp_path / "out"),
            *("--checkpoints", tmp_path / "checkpoints"),
        )

    return train


@pytest.mark.anyio
async def test_a_tuned_model_writes_what_it_was_taught(train, tmp_path):
    assert train("response,reflection\n" + "".join(f"r{n},Heard.\n" for n in range(200)))[0] == 0
    settings = Settings(model=str(tmp_path / "base"), adapter=tmp_path / "out", temperature=0)
    written = await LocalBackend(settings).generate(Prompt.of([], "", "r7"), 0)
    assert (written.reflection, written.finished) == ("Heard.", True)
    assert written.model.startswith("base@local+out@")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,b,simple", "Too few triples"),
        ("a,,simple", "line 2: a triple needs both"),
        ("a,b,deep", "line 2: the level must be"),
        (f"{'a' * 3001},b,", "line 2: a triple may have 3,000"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_file_is_a_clear_error(train, row, message):
    assert message in train(f"response,reflection,level\n{row}\n")[0]
