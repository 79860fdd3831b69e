"""`reflectory train rqc` from end to end, on a tiny BERT and a task that it can learn."""

import re

import pytest
from safetensors.torch import load_file

from reflectory_lab import datasets, encoder_training, sources, training


@pytest.fixture
def train(cli, tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "LEARNING_RATE", 0.01)
    monkeypatch.setattr(training, "CHECKPOINT_STEPS", 5)
    monkeypatch.setattr(encoder_training, "BATCH_SIZE", 8)
    rows = (f"r{n};yes yes;acceptable\nr{n};no no;judges\n" for n in range(100))
    (tmp_path / "mine.csv").write_text("Response;Reflection;Label\n" + "".join(rows))
    for source, text in (
        (sources.PAIR, "".join(f"s{n},yes,yes,yes,no,no,no,no,no,t\n" for n in range(5))),
        (
            sources.MSRP,
            "\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String\n"
            + "".join(f'{n % 2}\t1\t2\t"a {n}\tb\n' for n in range(60)),
        ),
    ):
        (tmp_path / source.name).parent.mkdir()
        (tmp_path / source.name).write_text(text, encoding="utf-8")

    def train(name, *flags):
        return cli(
            *("train", "rqc", "--labels", tmp_path / "mine.csv", "--base", tiny_bert),
            *("--data", tmp_path, "--checkpoints", tmp_path / f"{name}-checkpoints"),
            *("--out", tmp_path / name, "--epochs", 2, *flags),
        )

    return train


def test_a_researchers_file_trains_weights_that_serve(train, cli, tmp_path, monkeypatch):
    assert train("mine", "--no-msrp")[0] == 0
    assert "MSRP was not used" in (tmp_path / "mine/README.md").read_text()
    monkeypatch.setenv("REFLECTORY_RQC_WEIGHTS", str(tmp_path / "mine"))
    monkeypatch.setenv("REFLECTORY_ENTAILMENT", "false")
    _, out, _ = cli("evaluate", "rqc", "--labels", tmp_path / "mine.csv")
    assert re.search(r"Accuracy +1\.00", out)
    assert re.search(r"Caught, with the right reason +1\.00", out)


def test_an_interrupted_run_resumes_to_the_same_weights(train, tmp_path, monkeypatch):
    train("whole")
    on_step_end = training._CheckpointOften.on_step_end

    def interrupt(self, args, state, control, **kwargs):
        if state.global_step == 18:
            raise KeyboardInterrupt
        on_step_end(self, args, state, control, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(training._CheckpointOften, "on_step_end", interrupt)
        assert train("resumed")[0] != 0
    _, out, _ = train("resumed")
    assert "msrp: already trained" in out
    assert "from checkpoint-15" in out
    whole, resumed = (
        load_file(tmp_path / name / "adapter_model.safetensors") for name in ("whole", "resumed")
    )
    assert all(whole[name].allclose(resumed[name], atol=1e-3) for name in whole)
    assert "Non-commercial" in (tmp_path / "resumed/README.md").read_text()


def test_other_data_does_not_resume_from_old_checkpoints(train):
    train("mine", "--epochs", 1)
    _, out, _ = train("mine", "--epochs", 1, "--no-pair")
    assert "msrp: already trained" in out
    assert "reflections: already trained" not in out


def test_grades_soften_the_labels_in_the_later_passes(train, cli, tiny_bert, tmp_path, monkeypatch):
    for name in ("GENERATED", "TWINS", "CONTESTS", "TUNED", "LINKS", "HARD"):
        monkeypatch.setattr(datasets, name, tmp_path / "ours.csv")
    rows = (f",r{n},yes yes,acceptable,9\n,r{n},no no,judges,1\n" for n in range(100))
    datasets.GENERATED.write_text("question,response,reflection,label,grade\n" + "".join(rows))
    stages = []
    monkeypatch.setattr(training.Tuner, "train", lambda _, stage: stages.append(stage))
    cli("train", "nli", "--no-pair", "--base", tiny_bert, "--out", tmp_path / "nli")

    def chances(batches):
        return {round(good, 2) for batch in batches for _, (_, good) in batch}

    hard, soft = {0, 1}, {0.06, 0.94}  # Twins have no grade, and the last stage has no twins.
    assert [chances(stage.train) for stage in stages] == [hard, hard | soft, hard | soft, soft]
    assert [chances(stage.validation) for stage in stages] == [{0, 1}] * 4


def test_too_few_labels_is_a_clear_error(train, tmp_path):
    (tmp_path / "mine.csv").write_text("response,reflection,label\na,b,yes\n")
    assert "needs both acceptable and unacceptable" in train("mine")[0]
