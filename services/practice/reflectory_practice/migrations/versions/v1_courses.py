"""Courses, their assignments and their students' work."""

from typing import Any

from alembic import op
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    ForeignKeyConstraint,
    Integer,
    PrimaryKeyConstraint,
    String,
    UniqueConstraint,
)

revision = "1"
down_revision = None


def upgrade() -> None:
    _table("seal", {"value": String}, key=["value"])
    _table("instructor", {"name": String, "password_hash": String}, unique=["name"])
    _table(
        "course",
        {"instructor_id": Integer, "title": String, "consent": String, "invite": String},
        unique=["invite"],
    )
    _table("assignment", {"course_id": Integer, "title": String})
    _table(
        "statement",
        {
            "assignment_id": Integer,
            "text": String,
            "simple_generated": Boolean,
            "complex_generated": Boolean,
        },
        optional={"simple": String, "complex": String},
    )
    _table(
        "student",
        {
            "course_id": Integer,
            "number_hash": String,
            "password_hash": String,
            "consented_at": DateTime,
        },
        unique=["course_id", "number_hash"],
    )
    work = {"student_id": Integer, "statement_id": Integer, "text": String}
    _table("draft", {**work, "slot": Integer}, key=["student_id", "statement_id", "slot"])
    _table(
        "attempt",
        {**work, "submitted_at": DateTime},
        optional={"score": JSON, "rewrite": String, "instructor_level": String},
    )
    _table(
        "survey",
        {"student_id": Integer, "assignment_id": Integer, "answers": JSON, "comment": String},
        key=["student_id", "assignment_id"],
    )


def _table(
    name: str,
    required: dict[str, Any],
    optional: dict[str, Any] | None = None,
    key: list[str] | None = None,
    unique: list[str] | None = None,
) -> None:
    """Without a `key` it gets an id. A column such as course_id belongs to a course."""
    columns = required if key else {"id": Integer, **required}
    links = [column for column in columns if column.endswith("_id")]
    op.create_table(
        name,
        *(Column(column, kind, nullable=False) for column, kind in columns.items()),
        *(Column(column, kind) for column, kind in (optional or {}).items()),
        PrimaryKeyConstraint(*key or ["id"], name=f"pk_{name}"),
        *([UniqueConstraint(*unique, name=f"uq_{name}_{unique[0]}")] if unique else []),
        *(
            ForeignKeyConstraint(
                [link], [f"{link[:-3]}.id"], f"fk_{name}_{link}", ondelete="CASCADE"
            )
            for link in links
        ),
        sqlite_autoincrement=not key,
    )
    for link in () if key else links:
        op.create_index(f"ix_{name}_{link}", name, [link])
