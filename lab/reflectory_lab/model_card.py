"""The card that is saved beside trained weights, so that their terms travel with them."""

from collections.abc import Sequence
from pathlib import Path

from reflectory_lab.training import BATCH_SIZE, LEARNING_RATE, LORA_RANK

_MSRP_TERMS = """\
**Non-commercial use only.** These weights were trained on MSRP, whose licence forbids commercial
use of the corpus and of works derived from it. For weights that are free of those terms, run
`reflectory train rqc --no-msrp --out FOLDER` and set `REFLECTORY_RQC_WEIGHTS=FOLDER`."""
_OTHER_TERMS = "MSRP was not used, so its non-commercial terms do not apply."

_CARD = """\
# Reflection quality classifier (RQC)

A LoRA adapter and a two-class head for `{base}`. It reads a counselor's question
and a client's response, then a reflection, and gives the probability that the reflection is fit
to say in motivational interviewing. `reflectory train rqc` made it, and `reflectory evaluate rqc`
measures it.

## Terms

{terms}

The base model's own licence applies too (Apache-2.0 for bert-base-uncased).

## Training

| Data, in order | Use | Terms |
|---|---|---|
{rows}

Rank {rank}, cross-entropy, AdamW at {rate:g} with warm-up and linear decay, batches of {batch}.
Labelled rows are split 80/10/10 by client response, and the checkpoint with the best validation
AUC is kept.

## Limits

English only. It passes some wrong reflections and rejects some good ones; Reflectory's
docs/evaluation.md gives the rates for the shipped weights. Its probability is not calibrated. It
does not detect a crisis, and it is not a medical device.
"""


def model_card(
    base: str, labels: Sequence[Path], count: int, epochs: int, *, msrp: bool, pair_rows: int
) -> str:
    rows = []
    if msrp:
        source = "Microsoft Research Paraphrase Corpus (MSRP; Dolan and Brockett)"
        rows.append((source, "four fifths of its training part, once", "non-commercial"))
    use = f"{count:,} rows, {epochs} times"
    if labels:
        rows.append((", ".join(path.name for path in labels), use, "its owner's"))
    else:
        source = "Reflectory's generator on model-written inputs, model-labelled"
        rows.append((source, use, "Apache-2.0"))
    if pair_rows:
        source = "PAIR's training split (Min et al.), by two MI experts and crowd workers"
        use = f"{pair_rows:,} rows, once, mixed with the above"
        rows.append((source, use, "its repository is Apache-2.0"))
    return _CARD.format(
        base=base,
        terms=_MSRP_TERMS if msrp else _OTHER_TERMS,
        rows="\n".join(f"| {' | '.join(row)} |" for row in rows),
        rank=LORA_RANK,
        rate=LEARNING_RATE,
        batch=BATCH_SIZE,
    )
