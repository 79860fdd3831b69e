"""Passwords, student numbers, and what a cookie holds of who is signed in."""

import hashlib
import re
import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import select

from reflectory_practice.database import Database
from reflectory_practice.tables import Course, Instructor, Student
from reflectory_shared.errors import InvalidRequestError

MIN_PASSWORD = 10

_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
_hashing = threading.Semaphore(4)  # A whole class may sign in at once.


def hash_password(password: str) -> str:
    if len(password) < MIN_PASSWORD:
        raise InvalidRequestError(f"A password needs at least {MIN_PASSWORD} characters.")
    with _hashing:
        return _hasher.hash(password)


def opens(account: Instructor | Student | None, password: str) -> bool:
    """It takes as long with no account, so that the time does not tell who has one."""
    try:
        with _hashing:
            _hasher.verify(account.password_hash if account else _decoy(), password)
    except VerificationError:
        return False
    return account is not None


def ticket(account: Instructor | Student) -> list[int | str]:
    """A new password voids every older cookie."""
    return [account.id, hashlib.sha256(account.password_hash.encode()).hexdigest()[:16]]


def number_hash(database: Database, course: Course, number: str) -> str:
    """Case, punctuation and leading zeros do not count. Each course gets another hash."""
    plain = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", number).casefold()).lstrip("0")
    if not plain:
        raise InvalidRequestError("Enter your student number.")
    return database.keyed_hash(f"{course.invite} {plain}")


def save_instructor(database: Database, name: str, password: str, *, reset: bool) -> None:
    name, hashed = name.strip().casefold(), hash_password(password)
    with database.transaction() as db:
        known = db.scalar(select(Instructor).filter_by(name=name))
        if not name or reset != bool(known):
            state = "exists. --reset changes its password" if known else "does not exist"
            raise InvalidRequestError(f"An instructor of that name {state}.")
        instructor = known or Instructor(name=name)
        instructor.password_hash = hashed
        db.add(instructor)


@cache
def _decoy() -> str:
    return _hasher.hash("")
