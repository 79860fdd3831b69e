"""The OpenAI back end against a real llama.cpp server with a real model."""

import json
import re
import subprocess
from contextlib import aclosing

import gguf
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from reflectory_generator.primers import load_primers
from reflectory_generator.prompt import Prompt
from reflectory_generator.remote import RemoteBackend
from reflectory_shared.settings import Settings
from tests.scripted import free_port, program, running

pytestmark = pytest.mark.anyio

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def convert(path):
    """Write the model in llama.cpp's format. Its packages come with no converter."""
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    tokenizer, config = AutoTokenizer.from_pretrained(MODEL), model.config
    out = gguf.GGUFWriter(path, "llama")
    out.add_context_length(config.max_position_embeddings)
    out.add_embedding_length(config.hidden_size)
    out.add_block_count(config.num_hidden_layers)
    out.add_feed_forward_length(config.intermediate_size)
    out.add_head_count(config.num_attention_heads)
    out.add_head_count_kv(config.num_key_value_heads)
    out.add_layer_norm_rms_eps(config.rms_norm_eps)
    out.add_rope_freq_base(config.rope_parameters["rope_theta"])

    ids = range(config.vocab_size)
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    added = tokenizer.added_tokens_decoder
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokenizer.convert_ids_to_tokens(list(ids)))
    out.add_token_types([kinds[n in added] for n in ids])
    out.add_token_merges([" ".join(pair) for pair in merges])
    out.add_bos_token_id(tokenizer.bos_token_id)
    out.add_eos_token_id(tokenizer.eos_token_id)
    out.add_chat_template(tokenizer.chat_template)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    half_head = config.hidden_size // config.num_attention_heads // 2
    for name, weight in model.named_parameters():
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, not halves.
            weight = weight.unflatten(0, (-1, 2, half_head)).transpose(1, 2).flatten(0, 2)
        stored = weight.half() if weight.ndim == 2 else weight
        out.add_tensor(names.get_name(name, (".weight",)), stored.detach().numpy())
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    server = program("llama-server")
    path, port = tmp_path_factory.mktemp("gguf") / "model.gguf", free_port()
    convert(path)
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
