"""One request to a page: its form, its cookie and the ways to answer it."""

import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import fastapi
from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from sqlalchemy.orm import Session
from starlette.datastructures import FormData

from reflectory import AsyncClient
from reflectory_practice import accounts, wording
from reflectory_practice.database import Database
from reflectory_practice.tables import Instructor, Student
from reflectory_shared.errors import InvalidRequestError, NotFoundError
from reflectory_shared.limiter import Limiter
from reflectory_shared.words import visible

T = TypeVar("T")
Account = TypeVar("Account", Instructor, Student)
Number = Annotated[int, fastapi.Path(ge=1, lt=2**31)]

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"wording": wording, "MIN_PASSWORD": accounts.MIN_PASSWORD}


@dataclass(frozen=True)
class Site:
    database: Database
    client: AsyncClient
    visitors: Limiter
    sign_ins: Limiter


class Visit:
    def __init__(self, request: Request, form: FormData | None = None) -> None:
        self.request, self.form = request, form or FormData()
        self.site: Site = request.app.state.site
        self.cookie = request.session
        self.transaction = self.site.database.transaction

    def text(self, name: str, limit: int = 2000) -> str:
        """A field's text. Browsers count a line break as one character, and send two."""
        text = visible(str(self.form.get(name, ""))).replace("\r\n", "\n").strip()
        if len(text) > limit:
            raise InvalidRequestError(f"A text is over its limit of {limit:,} characters.")
        return text

    def page(self, template: str, error: Exception | None = None, **values: Any) -> HTMLResponse:
        """After an `error`, the form is shown again with what was typed in it."""
        html = _templates.get_template(f"{template}.html").render(
            csrf=self.cookie.setdefault("csrf", secrets.token_urlsafe()),
            path=self.request.url.path,
            typed=self.form,
            error=str(error or ""),
            **values,
        )
        wait = getattr(error, "retry_after", None)
        status = getattr(error, "status", 200)
        return HTMLResponse(html, status, {"Retry-After": str(wait)} if wait else None)

    async def count(self) -> None:
        """For costly work that needs no account."""
        await self.site.visitors.hit(self.request.client.host if self.request.client else "")

    def sign_in(self, role: str, account: Instructor | Student) -> None:
        self.cookie[role] = accounts.ticket(account)

    def signed_in(self, db: Session, table: type[Account], role: str) -> Account | None:
        ticket = self.cookie.get(role)
        account = db.get(table, ticket[0]) if ticket else None
        return account if account and accounts.ticket(account) == ticket else None


class SignInNeededError(Exception):
    """Its one argument is the page on which to sign in."""


async def _visit(request: Request) -> AsyncIterator[Visit]:
    async with request.form(max_files=1, max_fields=100) as form:
        token = request.session.get("csrf", "")
        sent = str(form.get("csrf", ""))
        if request.method == "POST" and not (
            token and secrets.compare_digest(token.encode(), sent.encode())
        ):
            raise HTTPException(
                403, "This form is out of date. Go back, reload the page and try again."
            )
        yield Visit(request, form)


Visiting = Annotated[Visit, Depends(_visit)]


def found(thing: T | None) -> T:
    """What is someone else's looks the same as what does not exist."""
    if not thing:
        raise NotFoundError("There is no such page.")
    return thing


def go_to(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)
