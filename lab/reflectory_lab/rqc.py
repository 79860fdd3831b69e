"""The RQC's recipe (MSRP first, then reflections) and its measurement."""

from collections.abc import Sequence
from pathlib import Path

from rich.progress import track

from reflectory_gateway.scoring import to_score
from reflectory_lab import datasets
from reflectory_lab.metrics import agreement
from reflectory_lab.model_card import model_card
from reflectory_lab.training import Stage, fine_tune
from reflectory_rqc.classifier import Classifier, batches
from reflectory_shared.errors import SetupError
from reflectory_shared.inner import Triple
from reflectory_shared.settings import Settings


def train_rqc(
    *,
    out: Path,
    labels: Sequence[Path],
    data: Path | None,
    msrp: bool,
    pair: bool,
    epochs: int,
    base: str,
    checkpoints: Path,
    seed: int,
) -> None:
    """Train on `labels`, or on the bundled ones if there are none. The test tenth is never read."""
    examples = datasets.labelled(labels)
    train, validation = datasets.part(examples, "train"), datasets.part(examples, "validation")
    for name, part in (("training", train), ("validation", validation)):
        if len({example.acceptable for example in part}) < 2:
            raise SetupError(
                f"The {name} split ({len(part)} of {len(examples)} rows) needs both acceptable "
                "and unacceptable reflections. Label more responses: a tenth go to validation."
            )

    # PAIR's long rows are seen once, shuffled among every pass over the labelled ones.
    from_pair = datasets.pair_training_split(data) if pair else []
    stages = [Stage("reflections", train * epochs + from_pair, validation, checks=epochs)]
    if msrp:
        stages.insert(0, Stage("msrp", *datasets.msrp(data), checks=1))

    out.mkdir(parents=True, exist_ok=True)  # A bad path fails before the hour of training.
    fine_tune(base, stages, checkpoints, seed).half().save_pretrained(str(out))
    card = model_card(base, labels, len(train), epochs, msrp=msrp, pair_rows=len(from_pair))
    (out / "README.md").write_text(card, encoding="utf-8")


def evaluate_rqc(
    settings: Settings, labels: Sequence[Path], split: datasets.Split | None
) -> dict[str, str]:
    examples = datasets.labelled(labels)
    if split:
        examples = datasets.part(examples, split)
    if not examples:
        raise SetupError("No labelled row falls in that split.")
    triples = [
        Triple(question=e.question, response=e.response, reflection=e.reflection) for e in examples
    ]
    classifier = Classifier(settings)
    groups = list(batches(triples))
    scores = [
        to_score(verdict, settings.threshold)
        for group in track(groups, "Scoring", transient=True)
        for verdict in classifier.classify([triples[at] for at in group])
    ]
    scored = [examples[at] for group in groups for at in group]
    return {"Weights": classifier.name, **agreement(scored, scores)}
