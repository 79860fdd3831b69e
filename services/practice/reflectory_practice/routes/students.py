"""A student's course: five statements at a time, their feedback and the survey."""

from fastapi import APIRouter, Response
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from reflectory_practice import wording
from reflectory_practice.progress import Progress
from reflectory_practice.routes.joining import course_by
from reflectory_practice.statements import pages_of
from reflectory_practice.tables import (
    Assignment,
    Attempt,
    Course,
    Draft,
    Statement,
    Student,
    Survey,
)
from reflectory_practice.visit import Number, SignInNeededError, Visit, Visiting, found, go_to
from reflectory_shared.errors import InvalidRequestError

router = APIRouter(prefix="/practice/course/{invite}")

SLOTS = (1, 2)
MAX_TRIES = 50  # For one statement.


class Desk:
    """A signed-in student at one assignment. Their requests take turns, so none is doubled."""

    def __init__(self, visit: Visit, db: Session, invite: str, id: int) -> None:
        self.course, self.student = _student(visit, db, invite)
        db.refresh(self.student, with_for_update=True)
        self.assignment = found(
            db.scalar(select(Assignment).filter_by(id=id, course_id=self.course.id))
        )
        self.pages = pages_of(self.assignment.statements)
        self.progress = Progress.where(
            db, Attempt.student_id == self.student.id, Assignment.id == id
        )
        self.url = f"/practice/course/{invite}/{id}"

    def page(self, number: int) -> list[Statement]:
        return found(self.pages[number - 1 : number])[0]

    def tried(self, statement: Statement) -> list[str]:
        return [attempt.text for attempt in self.progress.on([statement]).attempts]

    @property
    def unfinished(self) -> int | None:
        """The first page with nothing submitted."""
        pages = enumerate(self.pages, start=1)
        return next((n for n, page in pages if not self.progress.on(page).attempts), None)


@router.get("")
def overview(invite: str, visit: Visiting) -> Response:
    with visit.transaction() as db:
        course, student = _student(visit, db, invite)
        progress = Progress.where(db, Attempt.student_id == student.id)
        done = set(db.scalars(select(Survey.assignment_id).filter_by(student_id=student.id)))
        return visit.page(
            "course",
            course=course,
            student=student,
            progress=progress,
            done=done,
            pages_of=pages_of,
        )


@router.get("/{id}")
def resume(invite: str, id: Number, visit: Visiting) -> Response:
    with visit.transaction() as db:
        desk = Desk(visit, db, invite, id)
        drafted = set(db.scalars(select(Draft.statement_id).filter_by(student_id=desk.student.id)))
    begun = (n for n, page in enumerate(desk.pages, 1) if drafted & {each.id for each in page})
    number = next(begun, desk.unfinished)
    return go_to(f"{desk.url}/write/{number}" if number else f"{desk.url}/feedback/1")


@router.get("/{id}/write/{number}")
def write(invite: str, id: Number, number: Number, visit: Visiting) -> Response:
    with visit.transaction() as db:
        desk = Desk(visit, db, invite, id)
        drafts = db.scalars(select(Draft).filter_by(student_id=desk.student.id))
        saved = {f"r{draft.statement_id}-{draft.slot}": draft.text for draft in drafts}
        return visit.page("write", desk=desk, number=number, saved=saved)


@router.post("/{id}/write/{number}")
def save_or_submit(invite: str, id: Number, number: Number, visit: Visiting) -> Response:
    """The script sends only what was typed, so a second device overwrites nothing else."""
    action = visit.text("action")
    with visit.transaction() as db:
        desk = Desk(visit, db, invite, id)
        try:
            fields = {
                (statement, slot): visit.text(name)
                for statement in desk.page(number)
                for slot in SLOTS
                if (name := f"r{statement.id}-{slot}") in visit.form
            }
            if action == "submit":
                _submit(db, desk, fields)
        except InvalidRequestError as error:
            return visit.page("write", error, desk=desk, number=number, saved=visit.form)
        for (statement, slot), text in fields.items():
            key = {"student_id": desk.student.id, "statement_id": statement.id, "slot": slot}
            if action == "submit":  # A draft that differs was written on another device.
                db.execute(delete(Draft).filter_by(**key, text=text))
                continue
            db.execute(delete(Draft).filter_by(**key))
            if text and text not in desk.tried(statement):
                db.add(Draft(**key, text=text))
    if action == "autosave":
        return Response(status_code=204)
    return go_to(
        f"{desk.url}/feedback/{number}" if action == "submit" else f"/practice/course/{invite}"
    )


@router.get("/{id}/feedback/{number}")
def feedback(invite: str, id: Number, number: Number, visit: Visiting) -> Response:
    with visit.transaction() as db:
        return visit.page("feedback", desk=Desk(visit, db, invite, id), number=number)


@router.api_route("/{id}/survey", methods=["GET", "POST"])
def survey(invite: str, id: Number, visit: Visiting) -> Response:
    with visit.transaction() as db:
        desk = Desk(visit, db, invite, id)
        if desk.unfinished:
            return go_to(f"{desk.url}/write/{desk.unfinished}")
        if visit.request.method == "GET":
            return visit.page("survey", desk=desk)
        try:
            given = {name: visit.text(name) for name in wording.SURVEY}
            if not set(given.values()) <= set("12345"):
                raise InvalidRequestError("Choose an answer for each line.")
            answers, comment = {name: int(n) for name, n in given.items()}, visit.text("comment")
        except InvalidRequestError as error:
            return visit.page("survey", error, desk=desk)
        db.merge(
            Survey(student_id=desk.student.id, assignment_id=id, answers=answers, comment=comment)
        )
    return go_to(f"/practice/course/{invite}")


def _student(visit: Visit, db: Session, invite: str) -> tuple[Course, Student]:
    course = course_by(invite, db)
    if not (student := visit.signed_in(db, Student, invite)):
        raise SignInNeededError(f"/practice/join/{invite}")
    return course, student


def _submit(db: Session, desk: Desk, fields: dict[tuple[Statement, int], str]) -> None:
    if not any(fields.values()):
        raise InvalidRequestError("Write at least one reflection.")
    written = dict.fromkeys((statement, text) for (statement, _), text in fields.items() if text)
    new = [(statement, text) for statement, text in written if text not in desk.tried(statement)]
    if any(len(desk.tried(statement)) >= MAX_TRIES for statement, _ in new):
        raise InvalidRequestError(f"A statement takes {MAX_TRIES} reflections at most.")
    db.add_all(Attempt(student_id=desk.student.id, statement_id=s.id, text=text) for s, text in new)
