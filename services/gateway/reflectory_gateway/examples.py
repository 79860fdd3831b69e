"""The request bodies that /docs offers. The tests send each one."""

from fastapi.openapi.models import Example

_EXCHANGE = {
    "question": "What makes it hard to quit?",
    "response": "I want to stop but I get headaches every time I try",
}
_GOOD = "You want to quit, and the headaches keep getting in the way."

REFLECT = {
    "plain": Example(summary="A question and its response", value=_EXCHANGE),
    "repeatable": Example(
        summary="Seeded, and the best candidate even if it fails",
        value={**_EXCHANGE, "seed": 7, "max_attempts": 3, "on_reject": "best"},
    ),
    "conversation": Example(
        summary="A complex reflection, with earlier turns",
        value={
            **_EXCHANGE,
            "style": "complex",
            "history": [
                {"speaker": "counselor", "text": "What brings you here?"},
                {"speaker": "client", "text": "My daughter keeps asking me to quit smoking"},
            ],
        },
    ),
}

REWRITE = {
    "advice": Example(
        summary="A draft that advises",
        value={**_EXCHANGE, "reflection": "You should take something for the headaches."},
    )
}

TRANSCRIPT = {
    "text": Example(
        summary="A conversation as text",
        value={
            "text": "Counselor: {question}\nClient: {response}\nCounselor: ".format(**_EXCHANGE)
            + _GOOD
        },
    )
}

JOB = {
    "reflect": Example(
        summary="A job in one part", value={"kind": "reflect", "items": [{"id": "a", **_EXCHANGE}]}
    )
}

SCREEN = {"list": Example(summary="A list of exchanges", value={"items": [_EXCHANGE]})}

SCORE = {
    "list": Example(
        summary="A list of triples",
        value={
            "items": [
                {"id": "a", **_EXCHANGE, "reflection": _GOOD},
                {"id": "b", **_EXCHANGE, "reflection": "You should drink more water."},
            ]
        },
    ),
    "bare": Example(summary="One bare triple", value={**_EXCHANGE, "reflection": _GOOD}),
}
