import hashlib

from reflectory_lab import corpora, sources

SPLITS = ("train", "validation", "test")


def write(folder, source, text):
    (folder / source.name).parent.mkdir()
    (folder / source.name).write_text(text)


def test_pairs_test_split_is_the_stated_one(tmp_path):
    texts = [f"statement {n}" for n in range(60)]
    write(tmp_path, sources.PAIR, "".join(f" {s} ,c1,c2,s,n1,,n3,n4,n5,topic\n" for s in texts))
    train, validation, test = (corpora.pair(tmp_path, split) for split in SPLITS)
    held = [s for s in texts if int(hashlib.sha256(s.encode()).hexdigest(), 16) % 5 == 0]
    assert [statement.text for statement in test] == held
    assert sorted(s.text for s in train + validation + test) == sorted(texts)
    assert test[0] == corpora.Statement(held[0], ("c1", "c2"), ("s",), ("n1", "n3", "n4", "n5"))


def test_annomi_merges_annotators_and_keeps_a_video_on_one_side(tmp_path):
    turns = (
        "0,therapist,Hello,other,n/a",
        "1,client,I drink {n},n/a,n/a",
        "2,therapist,A lot,reflection,complex",
        "2,therapist,A lot,reflection,complex",
        "2,therapist,A lot,question,n/a",
        "9,client,Mm,n/a,n/a",
        "10,therapist,Why,question,simple",
    )
    header = (
        "video_url,transcript_id,utterance_id,interlocutor,utterance_text,"
        "main_therapist_behaviour,reflection_subtype\n"
    )
    rows = (f"video {n // 2},{n},{turn.format(n=n)}\n" for n in range(60) for turn in turns)
    write(tmp_path, sources.ANNOMI, header + "".join(rows))
    parts = [corpora.annomi(tmp_path, split) for split in SPLITS]
    assert sum(len({u.video for u in part}) for part in parts) == 30
    assert sum(map(len, parts)) == 120
    seen = {(u.triple.response, u.triple.reflection, u.level) for part in parts for u in part}
    assert {("I drink 1", "A lot", "complex"), ("I drink 1 Mm", "Why", "non_reflection")} <= seen


def test_a_rewording_of_a_test_statement_is_not_trained_on(tmp_path):
    texts = [f"I stopped taking those pills last spring, {n}" for n in range(30)]
    write(tmp_path, sources.PAIR, "".join(f'"{s}",c,c,s,n,n,n,n,n,topic\n' for s in texts))
    assert corpora.pair(tmp_path, "test")
    assert corpora.pair(tmp_path, "train", "validation") == []
