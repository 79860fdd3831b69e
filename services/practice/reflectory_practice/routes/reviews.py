"""An instructor's view of the work: by student, by assignment, by statement, and as a file."""

import io
import secrets
from statistics import fmean

from fastapi import APIRouter, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from reflectory_practice import accounts, export, wording
from reflectory_practice.progress import Progress
from reflectory_practice.routes.courses import confirm, own_course, roster
from reflectory_practice.tables import Assignment, Attempt, Course, Statement, Student, Survey
from reflectory_practice.visit import Number, Visiting, found, go_to
from reflectory_shared.errors import InvalidRequestError
from reflectory_shared.table import write_csv

router = APIRouter(prefix="/practice/teach/{id}")


@router.api_route("/students/{number}", methods=["GET", "POST"])
def by_student(id: Number, number: Number, visit: Visiting) -> Response:
    action, password = visit.text("action"), ""
    with visit.transaction() as db:
        course = own_course(visit, db, id)
        student = found(db.scalar(select(Student).filter_by(id=number, course_id=id)))
        if action == "delete":
            confirm(visit)
            db.delete(student)
            return go_to(f"/practice/teach/{id}")
        if action == "reset":
            password = "-".join(secrets.token_hex(2) for _ in range(4))
            student.password_hash = accounts.hash_password(password)
        work = Progress.where(db, Attempt.student_id == number)
        return visit.page("student", course=course, student=student, work=work, password=password)


@router.api_route("/assignments/{number}", methods=["GET", "POST"])
def by_assignment(id: Number, number: Number, visit: Visiting) -> Response:
    with visit.transaction() as db:
        course = own_course(visit, db, id)
        assignment = found(db.scalar(select(Assignment).filter_by(id=number, course_id=id)))
        if visit.text("action") == "delete":
            confirm(visit)
            db.delete(assignment)
            return go_to(f"/practice/teach/{id}")
        surveys = db.scalars(select(Survey).filter_by(assignment_id=number)).all()
        means = {
            name: fmean(s.answers[name] for s in surveys) for name in wording.SURVEY if surveys
        }
        work = Progress.where(db, Assignment.id == number)
        return visit.page(
            "assignment",
            course=course,
            assignment=assignment,
            work=work,
            surveys=surveys,
            means=means,
        )


@router.api_route("/statements/{number}", methods=["GET", "POST"])
def by_statement(id: Number, number: Number, visit: Visiting) -> Response:
    with visit.transaction() as db:
        course = own_course(visit, db, id)
        statement = _statement(db, course, number)
        if text := visit.text("statement"):
            statement.text = text
            for style in ("simple", "complex"):
                if (answer := visit.text(style) or None) != getattr(statement, style):
                    setattr(statement, style, answer)
                    setattr(statement, f"{style}_generated", False)
        work = Progress.where(db, Statement.id == number)
        return visit.page("statement", course=course, statement=statement, work=work)


@router.post("/attempts/{number}")
def overrule(id: Number, number: Number, visit: Visiting) -> Response:
    """Confirming the scorer's level counts too, or agreement would be measured on misses alone."""
    with visit.transaction() as db:
        course = own_course(visit, db, id)
        attempt = found(db.get(Attempt, number))
        _statement(db, course, attempt.statement_id)
        if (level := visit.text("level")) not in ("", *wording.LEVELS):
            raise InvalidRequestError("There is no such level.")
        attempt.instructor_level = level or None
    by_whom = visit.text("back") == "student"
    back = f"students/{attempt.student_id}" if by_whom else f"statements/{attempt.statement_id}"
    return go_to(f"/practice/teach/{id}/{back}#attempt-{number}")


@router.api_route("/export.csv", methods=["GET", "POST"])
def download(id: Number, visit: Visiting) -> Response:
    file = io.StringIO()
    with visit.transaction() as db:
        course = own_course(visit, db, id)
        write_csv(file, export.HEADER, export.rows(db, course, roster(visit, course)))
    headers = {"Content-Disposition": f'attachment; filename="course-{id}.csv"'}
    return Response(file.getvalue().encode("utf-8-sig"), headers=headers, media_type="text/csv")


def _statement(db: Session, course: Course, number: int) -> Statement:
    query = select(Statement).join(Assignment).where(Assignment.course_id == course.id)
    return found(db.scalar(query.where(Statement.id == number)))
