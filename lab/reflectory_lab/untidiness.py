"""Text as people type it, for training copies that should score like the original."""

import random


def untidy(text: str) -> str:
    return text.lower().rstrip(".").replace("'", "")


def mistyped(text: str, rng: random.Random) -> str:
    """Untidy, with a letter or two dropped, doubled or swapped with the next."""
    text = untidy(text).replace(",", rng.choice((",", "")))
    inside = [at for at in range(1, len(text) - 1) if text[at - 1 : at + 2].isalpha()]
    for at in sorted(rng.sample(inside, min(len(inside), rng.randint(1, 2))), reverse=True):
        first, second = text[at], text[at + 1]
        slip = rng.choice((second, first + first + second, second + first))
        text = text[:at] + slip + text[at + 2 :]
    return text
