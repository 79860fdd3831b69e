"""The playground and free practice. Neither needs an account, and neither stores anything."""

from typing import Any

from fastapi import APIRouter, Response

from reflectory import ReflectoryError
from reflectory_practice import marking, statements
from reflectory_practice.tables import Statement
from reflectory_practice.visit import Number, Visit, Visiting, found, go_to
from reflectory_shared.errors import InvalidRequestError

router = APIRouter()


@router.get("/")
def playground(visit: Visiting) -> Response:
    return visit.page("playground")


@router.post("/")
async def play(visit: Visiting) -> Response:
    try:
        await visit.count()
        question, response = visit.text("question"), visit.text("response", 4000)
        if not response:
            raise InvalidRequestError("Type what the client said.")
        if visit.text("action") == "score":
            return visit.page("playground", score=await _score(visit, response, question))
        style: Any = visit.text("style") or "any"
        reply = await visit.site.client.reflect(response, question=question, style=style)
    except ReflectoryError as error:
        return visit.page("playground", error)
    return visit.page("playground", reply=reply)


@router.get("/practice/")
def home(visit: Visiting) -> Response:
    return visit.page("home", statements=statements.built_in())


@router.get("/practice/free/{number}")
def free(number: Number, visit: Visiting) -> Response:
    return visit.page("free", **_exercise(number))


@router.post("/practice/free/{number}")
async def practise(number: Number, visit: Visiting) -> Response:
    values = _exercise(number)
    try:
        await visit.count()
        said, client = values["statement"].text, visit.site.client
        values["score"] = score = await _score(visit, said)
        if visit.text("action") == "rewrite":
            values["rewrite"] = await marking.rewrite(client, said, visit.text("reflection"), score)
    except ReflectoryError as error:
        return visit.page("free", error, **values)
    return visit.page("free", **values)


@router.post("/practice/sign-out")
def sign_out(visit: Visiting) -> Response:
    visit.cookie.clear()
    return go_to("/practice/")


async def _score(visit: Visit, response: str, question: str = "") -> dict[str, Any]:
    if not (reflection := visit.text("reflection")):
        raise InvalidRequestError("Type a reflection first.")
    item = {"question": question, "response": response, "reflection": reflection}
    return (await visit.site.client.score(item)).results[0].model_dump()


def _exercise(number: int) -> dict[str, Any]:
    rows = statements.built_in()
    [row] = found(rows[number - 1 : number])
    statement = Statement(text=row["statement"], simple=row["simple"], complex=row["complex"])
    return {"statement": statement, "number": number, "count": len(rows), "topic": row["topic"]}
