"""The card that is saved beside trained weights, so that their terms travel with them."""

from collections.abc import Sequence
from pathlib import Path

from reflectory_lab.training import LEARNING_RATE, LORA_RANK

Source = tuple[str, str]  # What it is, and its terms.
Uses = Sequence[tuple[Source, str]]

MSRP = "Microsoft Research Paraphrase Corpus (MSRP; Dolan and Brockett)", "non-commercial"
PAIR = "PAIR (Min et al.), by two MI experts and crowd workers", "its repository is Apache-2.0"
ANNOMI = "AnnoMI (Wu et al.), demonstration dialogues coded by experts", "none stated"
LABELLED = "Reflectory's model-labelled generator output and model-written twins", "Apache-2.0"
GRADED = "That output, model-graded a second time, and a few of those twins", "Apache-2.0"
CONTESTS = "The first stage's own output, model-graded, with model-written repairs", "Apache-2.0"
TUNED = "The tuned generator's output, model-graded, with model-written repairs", "Apache-2.0"
HARD = "Its mistakes on hard inputs, each beside a good reflection, model-graded", "Apache-2.0"
WRITTEN_LEVELS = "Reflectory's model-written replies at each level", "Apache-2.0"
PARAPHRASES = "Reflectory's model-written rewordings at each level", "Apache-2.0"
REFLECTIONS = "Reflectory's model-written, model-checked reflections", "Apache-2.0"
CRISIS = "Reflectory's model-written statements of risk, and safe ones like them", "Apache-2.0"
ALARMS = "Safe ones that the first stage ranked highest, and more of both kinds", "Apache-2.0"
INPUTS = "Reflectory's model-written everyday exchanges", "Apache-2.0"

_CARD = """\
# {title}

{parts} for `{base}`.
The licence of that base, and the terms of its own training data, apply too.

{purpose}

## Terms

{terms}

## Training

| Data | Use | Terms |
|---|---|---|
{rows}

Rank {rank}, AdamW at {rate:g} with warm-up and linear decay. Splits are by client statement or
dialogue, and the checkpoint that does best on validation data is kept.

## Limits

{limits}
Reflectory's docs/evaluation.md gives the figures for the shipped weights. English only.
It is not a medical device.
"""
_FILTER = """\
It reads a counselor's question and a client's response, then a reflection. It gives the
probability that the reflection is fit to say in motivational interviewing, and that of each of
nine faults. Labelled reflections train it with cross-entropy, and their validation split
calibrates it. `reflectory train rqc` or `reflectory train nli` makes one."""
_MSRP_TERMS = """\
**Non-commercial use only.** These weights were trained on MSRP, whose licence forbids commercial
use of the corpus and of works derived from it. `REFLECTORY_MSRP=false` serves weights that are
free of those terms, and `reflectory train rqc --no-msrp` trains such weights."""
_DEPTH = """\
It reads what a client said, then a counselor's reply, and gives 0 for a non-reflection, 0.5 for a
simple reflection and 1 for a complex one, after PAIR (Min et al.).
It was trained with {loss}."""
_ANNOMI_TERMS = """\
AnnoMI went into these weights, and its authors state no terms for it.
`reflectory train pair --no-annomi` trains weights without it. MSRP was not used."""


_SCREEN = """\
It reads a counselor's question and up to 240 characters of a client's response, and scores how
strongly they suggest suicide, self-harm or an overdose. `reflectory train screen` makes one."""
_GENERATOR = """\
After a few worked examples, it answers a question and a client's response with a reflection. It
can take a style, what the client said earlier, or a draft to rewrite.
`reflectory train generator` makes one."""
_OWN_TERMS = "No public corpus went into these weights."


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def own_files(paths: Sequence[Path]) -> Source:
    return ", ".join(path.name for path in paths), "its owner's"


def for_filter(base: str, uses: Uses) -> str:
    free = "MSRP was not used, so its non-commercial terms do not apply."
    return _card(
        uses,
        title="Reflection filter",
        base=base,
        purpose=_FILTER,
        terms=_MSRP_TERMS if MSRP in dict(uses) else free,
        limits="It passes some wrong reflections and rejects some good ones.",
    )


def for_depth(base: str, loss: str, uses: Uses) -> str:
    return _card(
        uses,
        title="Reflection depth scorer",
        base=base,
        purpose=_DEPTH.format(loss=loss),
        terms=_ANNOMI_TERMS if ANNOMI in dict(uses) else "Neither AnnoMI nor MSRP was used.",
        limits="It is no filter: a reflection can be deep and wrong.",
    )


def for_screen(base: str, uses: Uses) -> str:
    limits = (
        "It misses some crises, learned from no real person's words, and does not replace a "
        "clinical protocol."
    )
    return _card(
        uses, title="Crisis screen", base=base, purpose=_SCREEN, terms=_OWN_TERMS, limits=limits
    )


def for_generator(base: str, uses: Uses) -> str:
    return _card(
        uses,
        title="Reflection generator",
        parts="A LoRA adapter",
        base=base,
        purpose=_GENERATOR,
        terms=_OWN_TERMS,
        limits="It writes some wrong reflections, so serve it behind the screen and the filter.",
    )


def _card(uses: Uses, parts: str = "A LoRA adapter and a head", **text: str) -> str:
    rows = "\n".join(f"| {name} | {use} | {terms} |" for (name, terms), use in uses)
    return _CARD.format(rows=rows, rank=LORA_RANK, rate=LEARNING_RATE, parts=parts, **text)
