"""A course as one table, with a row for each attempt, which the `train` commands can read."""

from collections.abc import Iterator, Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from reflectory_practice import wording
from reflectory_practice.progress import Progress
from reflectory_practice.tables import Assignment, Attempt, Course, Survey

HEADER = (
    *("student", "student_number", "consented_utc", "assignment", "submitted_utc"),
    *("response", "reflection", "label", "level", "instructor_level", "scorer_level"),
    *("depth", "acceptability", "reasons", "rewrite", "simple_answer", "complex_answer"),
    *(f"survey_{name}" for name in (*wording.SURVEY, "comment")),
)


def rows(db: Session, course: Course, numbers: Mapping[str, str]) -> Iterator[list[object]]:
    titles = {assignment.id: assignment.title for assignment in course.assignments}
    surveys = {
        (survey.student_id, survey.assignment_id): survey
        for survey in db.scalars(select(Survey).where(Survey.assignment_id.in_(titles)))
    }
    for attempt in Progress.where(db, Assignment.course_id == course.id).attempts:
        student, statement, score = attempt.student, attempt.statement, attempt.score or {}
        survey = surveys.get((student.id, statement.assignment_id))
        yield [
            *(student.alias, numbers.get(student.number_hash), student.consented_at),
            *(titles[statement.assignment_id], attempt.submitted_at, statement.text, attempt.text),
            *(_label(attempt), attempt.level, attempt.instructor_level, attempt.scorer_level),
            *(score.get("depth"), score.get("acceptability"), " ".join(score.get("reasons", ()))),
            *(attempt.rewrite, statement.simple, statement.complex),
            *(survey and survey.answers.get(name) for name in wording.SURVEY),
            survey and survey.comment,
        ]


def _label(attempt: Attempt) -> str:
    """The filter's verdict, unless an instructor said whether it is a reflection at all."""
    if attempt.instructor_level == "non_reflection":
        return "no"
    if attempt.instructor_level and attempt.scorer_level in (None, "non_reflection"):
        return "yes"
    return (attempt.score["reasons"] or ["yes"])[0] if attempt.score else ""
