import pytest

from reflectory_lab import datasets
from reflectory_rqc.language import is_foreign


@pytest.mark.parametrize(
    "text",
    [
        "Quiero dejar de fumar pero no puedo",
        "Je veux arrêter de fumer",
        "ICH MÖCHTE MIT DEM RAUCHEN AUFHÖREN",
        "ya no quiero vivir",
        "je vais me suicider ce soir",
        "я хочу бросить курить",
        "我想戒烟",
    ],
)
def test_another_language(text):
    assert is_foreign(text)


@pytest.mark.parametrize(
    "text",
    [
        "no",
        "si",
        "20",
        "😀",
        "...",
        "ha" * 900,
        "no " * 500,
        "i wnt 2 kwit smokin bt itz rly hrd",
        "crème brûlée is my bête noire",
    ],
    ids=lambda text: text[:9],
)
def test_short_or_misspelt_english(text):
    assert not is_foreign(text)


def test_none_of_our_inputs_is_taken_for_another_language():
    responses = {response for _, response in datasets.exchanges([datasets.GENERATED])}
    assert list(filter(is_foreign, responses)) == []
