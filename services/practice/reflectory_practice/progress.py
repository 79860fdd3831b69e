"""Attempts, and the figures that sum them up."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from reflectory_practice.tables import Assignment, Attempt, Statement


@dataclass(frozen=True)
class Progress:
    attempts: Sequence[Attempt]

    @classmethod
    def where(cls, db: Session, *conditions: ColumnElement[bool]) -> "Progress":
        query = select(Attempt).join(Statement).join(Assignment).where(*conditions)
        return cls(db.scalars(query.order_by(Attempt.id)).all())

    def by(self, column: str) -> defaultdict[int, "Progress"]:
        groups = defaultdict(list)
        for attempt in self.attempts:
            groups[getattr(attempt, column)].append(attempt)
        return defaultdict(lambda: Progress([]), {k: Progress(v) for k, v in groups.items()})

    def on(self, statements: Sequence[Statement]) -> "Progress":
        ids = {statement.id for statement in statements}
        return Progress([attempt for attempt in self.attempts if attempt.statement_id in ids])

    @property
    def answered(self) -> int:
        return len(self.by("statement_id"))

    def count(self, level: str) -> int:
        return sum(attempt.level == level for attempt in self.attempts)

    @property
    def first_and_best(self) -> tuple[float, float] | None:
        """The mean over statements of the first try's depth, and of the best one's."""
        tries = (
            [a.score["depth"] for a in own.attempts if a.score and a.score["depth"] is not None]
            for own in self.by("statement_id").values()
        )
        depths = list(filter(None, tries))
        return (fmean(d[0] for d in depths), fmean(map(max, depths))) if depths else None

    @property
    def agreement(self) -> list[bool]:
        """For each attempt that an instructor levelled, whether the scorer said the same."""
        both = (a for a in self.attempts if a.instructor_level and a.scorer_level)
        return [attempt.instructor_level == attempt.scorer_level for attempt in both]
