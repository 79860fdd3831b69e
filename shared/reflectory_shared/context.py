"""What travels with a request from one service to the next."""

import re
import uuid
from collections.abc import Mapping
from contextvars import ContextVar

ID_HEADER = "X-Request-ID"
PRIORITY_HEADER = "X-Reflectory-Priority"

request_id = ContextVar("request_id", default="")
bulk = ContextVar("bulk", default=False)

_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


def adopt(headers: Mapping[str, str]) -> None:
    """An id is logged, so one that could be someone's words is replaced."""
    given = headers.get(ID_HEADER, "")
    request_id.set(given if _ID.fullmatch(given) else uuid.uuid4().hex)
    bulk.set(headers.get(PRIORITY_HEADER) == "bulk")


def headers() -> dict[str, str]:
    return {ID_HEADER: request_id.get(), PRIORITY_HEADER: "bulk" if bulk.get() else "live"}
