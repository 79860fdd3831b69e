from transformers import GPT2Config

from reflectory_lab.bench.generator import gpu


def test_the_gpu_benchmark_runs_on_a_cpu_with_a_tiny_shape():
    [figure] = gpu(1, GPT2Config(n_embd=16, n_layer=1, n_head=2), "cpu").values()
    assert figure.endswith(" ms")
