import hashlib

import httpx
import pytest

from reflectory_lab import datasets, sources
from reflectory_lab.datasets import Example
from reflectory_shared.errors import SetupError
from reflectory_shared.rubric import FAULTS
from reflectory_shared.words import words_of


def test_the_bundled_data_is_large_and_every_miss_has_its_code():
    examples = datasets.labelled([datasets.GENERATED, datasets.TWINS])
    assert len({example.triple.model_dump_json() for example in examples}) == len(examples) >= 5000
    assert len({example.response for example in examples}) >= 1200
    assert all(example.acceptable != bool(example.fault) for example in examples)
    assert {example.fault for example in examples} == {"", *FAULTS}


def test_held_out_statements_are_in_no_training_file_unless_they_are_a_word_or_two():
    def statements(*paths):
        said = (tuple(words_of(response)) for _, response in datasets.exchanges(paths))
        return {words for words in said if len(words) > 2}

    trained = statements(datasets.GENERATED, datasets.TWINS, datasets.LEVELS)
    assert not trained & statements(datasets.HELD_OUT_TWINS, datasets.BEHAVIOUR)


def test_a_response_is_in_one_split_however_it_is_typed():
    examples = [
        Example(question, response, "r", True)
        for n in range(300)
        for question, response in (("a", f"about {n} a day"), ("b", f"About {n}  a day."))
    ]
    parts = [datasets.part(examples, split) for split in ("train", "validation", "test")]
    numbers = [{example.response.split()[1] for example in part} for part in parts]
    assert sum(map(len, numbers)) == len(set().union(*numbers)) == 300
    assert len(numbers[0]) > 200


def test_labels_as_people_write_them(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text(
        "response,reflection,Acceptable\na,b,TRUE\na,b,0\na,,Off topic\na,unlabelled,\n"
    )
    verdicts = [(e.acceptable, e.fault) for e in datasets.labelled([path])]
    assert verdicts == [(True, ""), (False, ""), (False, "off_topic")]


@pytest.mark.parametrize("row", ["a,b,maybe", ",b,yes"])
def test_a_bad_row_names_its_line(tmp_path, row):
    path = tmp_path / "mine.csv"
    path.write_text(f"response,reflection,label\na,b,yes\n{row}\n")
    with pytest.raises(SetupError, match="line 3"):
        datasets.labelled([path])


def test_a_download_is_checked_and_cached(tmp_path, monkeypatch):
    replies = [b"spoilt", b"whole"]
    request = httpx.Request("GET", "http://test")
    monkeypatch.setattr(sources, "user_cache_path", lambda _: tmp_path)
    monkeypatch.setattr(
        httpx, "get", lambda *_, **__: httpx.Response(200, content=replies.pop(0), request=request)
    )
    source = sources.Source("a/b.csv", "http://test", hashlib.sha256(b"whole").hexdigest())
    with pytest.raises(SetupError, match="checksum"):
        source.fetch(None)
    assert source.fetch(None).read_bytes() == source.fetch(None).read_bytes() == b"whole"


def test_a_named_folder_is_never_downloaded_into(tmp_path):
    with pytest.raises(SetupError, match="is missing"):
        sources.MSRP.fetch(tmp_path)
