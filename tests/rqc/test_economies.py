import pytest
import torch
from transformers import DebertaV2Config, DebertaV2Model, set_seed

from reflectory_rqc.economies import share_weights, skip_unused_positions
from reflectory_shared.runtime import compute_in_float32


def deberta():
    set_seed(0)
    config = DebertaV2Config(
        vocab_size=50,
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=0.5,
        relative_attention=True,
        position_buckets=16,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        norm_rel_ebd="layer_norm",
    )
    return DebertaV2Model(config).bfloat16().eval()


@pytest.mark.parametrize("economy", [skip_unused_positions, compute_in_float32])
def test_the_output_is_the_plain_models_at_every_length(economy):
    plain, thrifty = deberta().float(), deberta()
    economy(thrifty if economy is compute_in_float32 else thrifty.float())
    for tokens in (3, 40, 8, 9, 15, 16, 17, 1):
        ids = torch.randint(50, (2, tokens))
        torch.testing.assert_close(thrifty(ids)[0], plain(ids)[0], atol=1e-4, rtol=0)


def test_widened_weights_stay_in_16_bits():
    model = deberta()
    compute_in_float32(model)
    assert {weight.dtype for weight in model.parameters()} == {torch.bfloat16}


def test_only_weights_that_are_equal_are_shared():
    first, second = deberta(), deberta()
    second.encoder.layer[1].output.dense.weight.data += 1
    share_weights("base", first)
    share_weights("base", second)
    pairs = zip(first.named_parameters(), second.parameters(), strict=True)
    apart = [name for (name, ours), theirs in pairs if ours.data_ptr() != theirs.data_ptr()]
    assert apart == ["encoder.layer.1.output.dense.weight"]
