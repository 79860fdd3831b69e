"""Joining a course, and signing in as a student or an instructor."""

from anyio.from_thread import run
from fastapi import APIRouter, Response
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from reflectory_practice import accounts
from reflectory_practice.tables import Course, Instructor, Student
from reflectory_practice.visit import Account, Visit, Visiting, found, go_to
from reflectory_shared.errors import ConflictError, InvalidRequestError, ReflectoryError

router = APIRouter(prefix="/practice")


def course_by(invite: str, db: Session) -> Course:
    return found(db.scalar(select(Course).filter_by(invite=invite)) if invite.isalnum() else None)


@router.get("/join/{invite}")
def invitation(invite: str, visit: Visiting) -> Response:
    with visit.transaction() as db:
        course = course_by(invite, db)
        student = visit.signed_in(db, Student, invite)  # On a shared computer, it may be another.
    return visit.page("join", course=course, student=student)


@router.post("/join/{invite}")
def join(invite: str, visit: Visiting) -> Response:
    with visit.transaction() as db:
        course = course_by(invite, db)
    try:
        run(visit.count)
        number = accounts.number_hash(visit.site.database, course, visit.text("number", 100))
        if visit.text("action") == "join":
            student = _enrol(visit, course, number)
        else:
            student = _check(visit, Student, course_id=course.id, number_hash=number)
    except ReflectoryError as error:
        return visit.page("join", error, course=course)
    visit.sign_in(invite, student)
    return go_to(f"/practice/course/{invite}")


@router.get("/sign-in")
def sign_in_form(visit: Visiting) -> Response:
    return visit.page("sign_in")


@router.post("/sign-in")
def sign_in(visit: Visiting) -> Response:
    try:
        run(visit.count)
        instructor = _check(visit, Instructor, name=visit.text("name", 200).casefold())
    except ReflectoryError as error:
        return visit.page("sign_in", error)
    visit.sign_in("instructor", instructor)
    return go_to("/practice/teach")


def _enrol(visit: Visit, course: Course, number: str) -> Student:
    if not visit.text("consent"):
        raise InvalidRequestError("To join, read and accept the consent text.")
    hashed = accounts.hash_password(str(visit.form.get("password", "")))
    try:
        with visit.transaction() as db:
            db.add(
                student := Student(course_id=course.id, number_hash=number, password_hash=hashed)
            )
    except IntegrityError:
        detail = (
            "That number has joined already. Sign in, or ask your instructor for a new password."
        )
        raise ConflictError(detail) from None
    return student


def _check(visit: Visit, table: type[Account], **who: object) -> Account:
    run(visit.site.sign_ins.hit, visit.site.database.keyed_hash(repr(who)))
    with visit.transaction() as db:
        account: Account | None = db.scalar(select(table).filter_by(**who))
    if not (accounts.opens(account, str(visit.form.get("password", ""))) and account):
        raise InvalidRequestError("Those details do not match an account.")
    return account
