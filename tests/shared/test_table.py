import pytest

from reflectory_shared.errors import SetupError
from reflectory_shared.table import read_table

EXPECTED = [
    {"response": "NA", "reflection": "Café, then; a smoke.", "question": ""},
    {"response": "20", "reflection": "None", "question": "How many?"},
]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [row.cells for row in read_table(path, ("response", "reflection"), ("question",))]

    return read


CLEAN = 'question,response,reflection\n,NA,"Café, then; a smoke."\nHow many?,20,None\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        "My primers, week 2\n\n" + CLEAN,
        CLEAN + "question,response,reflection\n",
        CLEAN.replace("question,response,reflection", " Prompt , ANSWER,Reflection"),
        'sep=;\nquestion;response;reflection\n;NA;"Café, then; a smoke."\nHow many?;20;None\n',
        "question\tresponse\treflection\n\tNA\tCafé, then; a smoke.\nHow many?\t20\tNone\n",
        'id,reflection,response,question\n1, "Café, then; a smoke.", NA\n2,None,20,How many?',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row with the columns response, reflection"),
        ("question,response\na,b\n", "no header row"),
        ("response,reflection,Response\n", "two columns named 'response'"),
        ("response,reflection\na,b\nyes, sure,Fine.\n", "line 3: more cells than"),
        ("response,reflection,,\nyes, sure,Fine.\n", "line 2: more cells than"),
        ('title\nresponse,reflection\na,"b\nc,d\n', "line 3: .* quotation marks"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_ambiguous_file_names_the_cause(read, content, message):
    with pytest.raises(SetupError, match=message):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SetupError, match=r"Cannot read .*gone\.csv"):
        list(read_table(tmp_path / "gone.csv", ("response",)))
