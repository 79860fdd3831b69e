"""The stages of `reflectory train screen`."""

from reflectory_lab import datasets, training
from reflectory_shared.words import words_of


def test_the_hard_rows_come_second_among_some_of_the_first(cli, tiny_bert, tmp_path, monkeypatch):
    stages = []
    monkeypatch.setattr(training.Tuner, "train", lambda _, stage: stages.append(stage))
    assert cli("train", "screen", "--base", tiny_bert, "--out", tmp_path)[0] == 0

    def texts(batches):
        return {triple.reflection for batch in batches for triple, _ in batch}

    first, second = stages
    assert len(texts(second.train) - texts(first.train)) > 900
    assert len(texts(second.train) & texts(first.train)) > 300
    assert not texts(second.validation) & texts(first.train + second.train)


def test_held_out_statements_of_over_three_words_are_in_no_training_file():
    def statements(*paths):
        said = (tuple(words_of(response)) for _, response in datasets.exchanges(paths))
        return {words for words in said if len(words) > 3}

    trained = statements(datasets.CRISIS, datasets.HARD_CRISIS)
    assert not trained & statements(datasets.HELD_OUT_CRISIS)
