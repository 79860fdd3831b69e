"""Read a transcript from a file, and present its codes."""

import json
from pathlib import Path

from reflectory import TranscriptReply
from reflectory_lab.metrics import grouped
from reflectory_lab.study.findings import Finding
from reflectory_shared import dialogue
from reflectory_shared.errors import SetupError
from reflectory_shared.table import Row, read_table
from reflectory_shared.table.writing import SUFFIXES

Turns = list[dict[str, str]]


def read(path: Path) -> Turns:
    """A table of speaker and text, the JSON body of /transcript, or else labelled lines."""
    if path.suffix.casefold() in SUFFIXES:
        return list(map(_turn, read_table(path, ("speaker", "text"))))
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.casefold() != ".json":
            return [turn.model_dump() for turn in dialogue.parse(text)]
        found = json.loads(text)
        turns = found["turns"] if isinstance(found, dict) else found
        return [
            _turn(Row(f"{path}, turn {n}", dict(turn))) for n, turn in enumerate(turns, start=1)
        ]
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (KeyError, TypeError, RecursionError):
        raise SetupError(f"{path} must hold `turns`, each with a `speaker` and a `text`.") from None
    except ValueError as error:
        raise SetupError(f"{path}: {error}.") from None


def _turn(row: Row) -> dict[str, str]:
    if not (speaker := dialogue.speaker_of(str(row["speaker"]).strip(" :"))):
        raise SetupError(f"{row.place}: the speaker must be the counselor or the client.")
    return {"speaker": speaker, "text": row["text"]}


def findings(turns: Turns, reply: TranscriptReply) -> list[Finding]:
    coded = {own[0].turn: own for own in grouped(reply.sentences, lambda each: each.turn)}
    lines, kinds = [], []
    for at, turn in enumerate(turns):
        said = [(s.text, s.code) for s in coded.get(at, ())] or [(turn["text"], "")]
        lines += [(turn["speaker"].title(), text, _words(code)) for text, code in said]
        kinds += [code or "client" for _, code in said]
    summary = reply.summary
    measures = [
        (
            name,
            "undefined" if m.value is None else f"{m.value:.2f}",
            _words(m.rating),
            m.fair,
            m.good,
        )
        for name, m in (
            ("Share of reflections that are complex", summary.complex_share),
            ("Reflections for each question", summary.reflections_to_questions),
        )
    ]
    note = "A model coded each sentence. It is no substitute for a trained MITI coder."
    return [
        Finding("Transcript", ("Speaker", "Text", "Code"), lines, kinds=kinds),
        Finding(
            "Codes", ("Code", "Sentences"), [(_words(c), n) for c, n in summary.counts.items()]
        ),
        Finding("MITI", ("Measure", "Value", "Rating", "Fair from", "Good from"), measures, note),
    ]


def _words(name: str | None) -> str:
    return (name or "").replace("_", " ")
