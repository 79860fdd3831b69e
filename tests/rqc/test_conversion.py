"""The 8-bit encoders against the library's own forward pass, on tiny models."""

import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, set_seed

from reflectory_rqc import conversion
from reflectory_shared.conversions import converted

SIZES = {
    "vocab_size": 50,
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 96,
    "max_position_embeddings": 66,
    "initializer_range": 0.15,
    "num_labels": 3,
}
DEBERTA_V3 = {
    "relative_attention": True,
    "position_buckets": 16,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
}


@pytest.mark.parametrize("kind", ["bert", "roberta", "deberta-v2"])
def test_logits_are_the_models_own_at_every_length_and_with_padding(kind):
    set_seed(0)
    config = AutoConfig.for_model(kind, **SIZES, **(DEBERTA_V3 if "deberta" in kind else {}))
    assert conversion.supports(config)
    model = AutoModelForSequenceClassification.from_config(config).eval()
    session = converted(f"tiny {kind}", lambda: model, conversion.convert)
    for tokens in (3, 9, 17, 64):
        places = torch.arange(tokens).expand(8, -1)
        mask = (places < torch.tensor([[tokens], [2]] * 4)).long()
        ids = torch.randint(3, 50, (8, tokens)).where(mask == 1, config.pad_token_id)
        inputs = dict(zip(conversion.INPUTS, (ids, (places > 1).long(), mask), strict=True))
        [ours] = session.run(None, {name: each.numpy() for name, each in inputs.items()})
        theirs = model(**inputs).logits.detach()
        assert (torch.tensor(ours) - theirs).norm() < 0.06 * theirs.norm()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("distilbert", {}),
        ("bert", {"hidden_act": "relu"}),
        ("deberta-v2", {}),
        ("deberta-v2", DEBERTA_V3 | {"conv_kernel_size": 3}),
    ],
)
def test_any_other_shape_is_left_to_torch(kind, options):
    assert not conversion.supports(AutoConfig.for_model(kind, **options))
