"""Turn a triple into BERT's sentence pair, the same way for training and for serving."""

from dataclasses import dataclass

from transformers import PreTrainedTokenizerBase

SPECIAL_TOKENS = 3  # [CLS] context [SEP] reflection [SEP]


@dataclass(frozen=True)
class Encoded:
    """One model input, and what was lost to make it fit."""

    input_ids: list[int]
    token_type_ids: list[int]
    context_cut: bool
    reflection_cut: bool

    @property
    def features(self) -> dict[str, list[int]]:
        return {"input_ids": self.input_ids, "token_type_ids": self.token_type_ids}


def encode(
    tokenizer: PreTrainedTokenizerBase, question: str, response: str, reflection: str, limit: int
) -> Encoded:
    """Fit within `limit` tokens: the context loses its oldest text before the reflection any."""
    context, said = tokenizer(
        [f"{question}\n{response}", reflection],
        add_special_tokens=False,
        split_special_tokens=True,  # A typed "[SEP]" is text.
        verbose=False,
    )["input_ids"]
    room = limit - SPECIAL_TOKENS
    dropped = max(0, len(context) + len(said) - room)
    first = [tokenizer.cls_token_id, *context[dropped:], tokenizer.sep_token_id]
    second = [*said[:room], tokenizer.sep_token_id]
    return Encoded(
        input_ids=first + second,
        token_type_ids=[0] * len(first) + [1] * len(second),
        context_cut=dropped > 0,
        reflection_cut=len(said) > room,
    )
