"""The OpenAI back end against a real llama.cpp server with a real model."""

import re
import subprocess
from contextlib import aclosing

import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

from reflectory_generator.primers import load_primers
from reflectory_generator.prompt import Prompt
from reflectory_generator.remote import RemoteBackend
from reflectory_lab.bench import gguf_file
from reflectory_shared.settings import Settings
from tests.scripted import free_port, program, running

pytestmark = pytest.mark.anyio

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    server = program("llama-server")
    path, port = tmp_path_factory.mktemp("gguf") / "model.gguf", free_port()
    model = AutoModelForCausalLM.from_pretrained(MODEL)
    gguf_file.write(model, AutoTokenizer.from_pretrained(MODEL), path)
    command = [server, "--model", path, "--alias", "smol", "--ctx-size", "640", "--parallel", "1"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with running(command, f"http://127.0.0.1:{port}/health", stderr=subprocess.DEVNULL):
        yield f"http://127.0.0.1:{port}/v1"


@pytest.mark.parametrize("api", ["chat", "completion"])
@pytest.mark.parametrize("primers", [4, 24], ids=["fits", "overflows"])
async def test_it_reflects(url, api, primers):
    backend = RemoteBackend(
        Settings(
            profile="openai",
            model="smol",
            temperature=0,
            openai_base_url=url,
            openai_api=api,
            openai_server="llama.cpp",
        )
    )
    prompt = Prompt.of(load_primers()[:primers], "Why quit?", "i want to save money for a car")
    async with aclosing(backend):
        await backend.check()
        written = await backend.generate(prompt, 1)
    assert written.finished
    assert written.model.startswith("smol@")
    # So small a model may answer the question in place of the response.
    assert re.fullmatch(r"[A-Z][^:\n]*(money|quit)[^:\n]*\.", written.reflection)
