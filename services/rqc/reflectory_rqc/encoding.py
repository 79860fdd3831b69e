"""Turn a triple into an encoder's sentence pair, the same way for training and for serving."""

from dataclasses import dataclass

from transformers import PreTrainedTokenizerBase

from reflectory_shared.inner import Triple

SPECIAL_TOKENS = 3  # [CLS] context [SEP] reflection [SEP]


@dataclass(frozen=True)
class Encoded:
    """One model input, and what was lost to make it fit."""

    features: dict[str, list[int]]
    context_cut: bool
    reflection_cut: bool


def encode(tokenizer: PreTrainedTokenizerBase, triple: Triple, limit: int) -> Encoded:
    """Fit within `limit` tokens: the context loses its oldest text before the reflection any."""
    texts = f"{triple.earlier} {triple.question} {triple.response}", triple.reflection
    context, said = tokenizer(
        [" ".join(text.replace("\u2019", "'").split()) for text in texts],
        add_special_tokens=False,
        split_special_tokens=True,  # A typed "[SEP]" is text.
        verbose=False,
    )["input_ids"]
    room = limit - SPECIAL_TOKENS
    dropped = max(0, len(context) + len(said) - room)
    first = [tokenizer.cls_token_id, *context[dropped:], tokenizer.sep_token_id]
    second = [*said[:room], tokenizer.sep_token_id]
    features = {"input_ids": first + second}
    if "token_type_ids" in tokenizer.model_input_names:
        features["token_type_ids"] = [0] * len(first) + [1] * len(second)
    return Encoded(features, context_cut=dropped > 0, reflection_cut=len(said) > room)
