"""Whether a text is clearly not English, which is all that the models can read."""

import re

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from reflectory_shared.words import words_of

ENGLISH = ("en", "pcm", "zxx")  # With Nigerian Pidgin, and "not a language".
# Names, loan words and typos make English look like something else, mostly a rare language.
ODDS = 1000
COMMON_ODDS = 75
COMMON = ("de", "es", "fr", "id", "it", "nl", "pl", "pt", "ro", "sv", "sw", "tl", "tr", "vi")
MIN_LATIN_WORDS = 3
ENGLISH_WORDS = frozenset(("and", "the", "my", "with", "you"))

_identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
_STRETCHED = re.compile(r"(\w{1,3}?)\1{2,}")


def is_foreign(text: str) -> bool:
    """Another language has to be far likelier. Repetition adds no evidence."""
    text = " ".join(dict.fromkeys(_STRETCHED.sub(r"\1", text.casefold()).split()))
    words = words_of(text)
    if text.isascii() and len(words) < MIN_LATIN_WORDS:
        return False
    chances: dict[str, float] = dict(_identifier.rank(text))
    english = sum(chances[code] for code in ENGLISH)
    common = max(chances[code] for code in COMMON) if ENGLISH_WORDS.isdisjoint(words) else 0
    return max(chances.values()) > ODDS * english or common > COMMON_ODDS * english
