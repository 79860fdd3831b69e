"""What a course stores. A change here needs a migration."""

from datetime import UTC, datetime
from typing import Annotated, Any

from sqlalchemy import JSON, ForeignKey, MetaData, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

Id = Annotated[int, mapped_column(primary_key=True)]


def now() -> datetime:
    """In UTC, which not every database can store as a zone."""
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


def _parent(table: str, *, key: bool = False) -> Mapped[int]:
    link = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return mapped_column(link, primary_key=key, index=not key)


def _children(order: str) -> Any:
    return relationship(order_by=order, cascade="all, delete-orphan", passive_deletes=True)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
        }
    )


class Seal(Base):
    """A hash made with the secret key, by which a wrong key is noticed."""

    __tablename__ = "seal"
    value: Mapped[str] = mapped_column(primary_key=True)


class Instructor(Base):
    __tablename__ = "instructor"
    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    courses: Mapped[list["Course"]] = _children("Course.id")


class Course(Base):
    __tablename__ = "course"
    id: Mapped[Id]
    instructor_id: Mapped[int] = _parent("instructor")
    title: Mapped[str]
    consent: Mapped[str]
    invite: Mapped[str] = mapped_column(unique=True)
    assignments: Mapped[list["Assignment"]] = _children("Assignment.id")
    students: Mapped[list["Student"]] = _children("Student.number_hash")


class Assignment(Base):
    __tablename__ = "assignment"
    id: Mapped[Id]
    course_id: Mapped[int] = _parent("course")
    title: Mapped[str]
    statements: Mapped[list["Statement"]] = _children("Statement.id")


class Statement(Base):
    """A model answer is None until it is generated, and empty if none passed the filter."""

    __tablename__ = "statement"
    id: Mapped[Id]
    assignment_id: Mapped[int] = _parent("assignment")
    text: Mapped[str]
    simple: Mapped[str | None]
    complex: Mapped[str | None]
    simple_generated: Mapped[bool] = mapped_column(default=False)
    complex_generated: Mapped[bool] = mapped_column(default=False)


class Student(Base):
    __tablename__ = "student"
    __table_args__ = (UniqueConstraint("course_id", "number_hash"),)
    id: Mapped[Id]
    course_id: Mapped[int] = _parent("course")
    number_hash: Mapped[str]
    password_hash: Mapped[str]
    consented_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def alias(self) -> str:
        return f"S-{self.number_hash[:8].upper()}"


class Draft(Base):
    __tablename__ = "draft"
    student_id: Mapped[int] = _parent("student", key=True)
    statement_id: Mapped[int] = _parent("statement", key=True)
    slot: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[str]


class Attempt(Base):
    """A submitted reflection. `score` and `rewrite` are None while they are awaited."""

    __tablename__ = "attempt"
    id: Mapped[Id]
    student_id: Mapped[int] = _parent("student")
    statement_id: Mapped[int] = _parent("statement")
    text: Mapped[str]
    submitted_at: Mapped[datetime] = mapped_column(default=now)
    score: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    rewrite: Mapped[str | None]
    instructor_level: Mapped[str | None]
    student: Mapped[Student] = relationship()
    statement: Mapped[Statement] = relationship()

    @property
    def scorer_level(self) -> str | None:
        return self.score["level"] if self.score else None

    @property
    def level(self) -> str | None:
        return self.instructor_level or self.scorer_level


class Survey(Base):
    __tablename__ = "survey"
    student_id: Mapped[int] = _parent("student", key=True)
    assignment_id: Mapped[int] = _parent("assignment", key=True)
    answers: Mapped[dict[str, int]] = mapped_column(JSON)
    comment: Mapped[str]
