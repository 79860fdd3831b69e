"""An instructor's courses and their assignments."""

import re
import secrets
from typing import Any

from fastapi import APIRouter, Response
from sqlalchemy import select
from sqlalchemy.orm import Session
from starlette.datastructures import UploadFile

from reflectory_practice import accounts, statements
from reflectory_practice.progress import Progress
from reflectory_practice.tables import Assignment, Course, Instructor
from reflectory_practice.visit import Number, SignInNeededError, Visit, Visiting, found, go_to
from reflectory_shared.errors import InvalidRequestError
from reflectory_shared.summary import summarize

router = APIRouter(prefix="/practice/teach")

MAX_ROSTER = 100_000  # Characters.


def own_course(visit: Visit, db: Session, id: int) -> Course:
    instructor = _instructor(visit, db)
    return found(db.scalar(select(Course).filter_by(id=id, instructor_id=instructor.id)))


def roster(visit: Visit, course: Course) -> dict[str, str]:
    """Pasted student numbers by their hashes. They are matched for this request, and not kept."""
    lines = re.split(r"[\n,;\t]", visit.text("roster", MAX_ROSTER))
    numbers = (line.strip() for line in lines if any(c.isalnum() and c != "0" for c in line))
    return {accounts.number_hash(visit.site.database, course, n): n for n in numbers}


def confirm(visit: Visit) -> None:
    if not visit.text("sure"):
        raise InvalidRequestError("Nothing was deleted. Go back, and tick the box to confirm.")


@router.get("")
def list_courses(visit: Visiting) -> Response:
    with visit.transaction() as db:
        return visit.page("teach", instructor=_instructor(visit, db))


@router.post("")
def create_course(visit: Visiting) -> Response:
    with visit.transaction() as db:
        instructor = _instructor(visit, db)
        try:
            title, consent = visit.text("title", 200), visit.text("consent", 20_000)
            if not (title and consent):
                raise InvalidRequestError("A course needs a title and a consent text.")
        except InvalidRequestError as error:
            return visit.page("teach", error, instructor=instructor)
        instructor.courses.append(
            course := Course(title=title, consent=consent, invite=secrets.token_hex(10))
        )
    return go_to(f"/practice/teach/{course.id}")


@router.api_route("/{id}", methods=["GET", "POST"])
def show_class(id: Number, visit: Visiting) -> Response:
    with visit.transaction() as db:
        return visit.page("class", **_overview(visit, db, own_course(visit, db, id)))


@router.post("/{id}/assignments")
def add_assignment(id: Number, visit: Visiting) -> Response:
    with visit.transaction() as db:
        own_course(visit, db, id)
    try:
        assignment = _assignment(visit)
    except InvalidRequestError as error:
        with visit.transaction() as db:
            return visit.page("class", error, **_overview(visit, db, own_course(visit, db, id)))
    with visit.transaction() as db:
        assignment.course_id = own_course(visit, db, id).id
        db.add(assignment)
    return go_to(f"/practice/teach/{id}")


@router.post("/{id}/delete")
def delete_course(id: Number, visit: Visiting) -> Response:
    with visit.transaction() as db:
        course = own_course(visit, db, id)
        confirm(visit)
        db.delete(course)
    return go_to("/practice/teach")


def _instructor(visit: Visit, db: Session) -> Instructor:
    if not (instructor := visit.signed_in(db, Instructor, "instructor")):
        raise SignInNeededError("/practice/sign-in")
    return instructor


def _assignment(visit: Visit) -> Assignment:
    title, typed, file = (
        visit.text("title", 200),
        visit.text("statements", 500_000),
        visit.form.get("file"),
    )
    if not title:
        raise InvalidRequestError("An assignment needs a title.")
    if not (isinstance(file, UploadFile) and file.filename):
        return Assignment(title=title, statements=statements.typed(typed))
    if typed:
        raise InvalidRequestError("Either type the statements or choose a file, not both.")
    return Assignment(title=title, statements=statements.uploaded(file.filename, file.file.read()))


def _overview(visit: Visit, db: Session, course: Course) -> dict[str, Any]:
    progress = Progress.where(db, Assignment.course_id == course.id)
    return {
        "course": course,
        "link": visit.request.url_for("invitation", invite=course.invite),
        "progress": progress,
        "agreement": summarize(progress.agreement) if progress.agreement else None,
        "numbers": roster(visit, course),
    }
