"""The PAIR losses, and the commands from end to end on a tiny encoder."""

import re

import pytest
import torch

from reflectory_lab import datasets, sources, training
from reflectory_lab.depth_training import CR, NR, OTHER_CR, OTHER_SR, SR, margin_loss, steady_loss


@pytest.mark.parametrize(
    ("depths", "loss"),
    [
        ({CR: 1, SR: 0.5, NR: 0, OTHER_CR: 0, OTHER_SR: 0}, 0),
        ({CR: 0.8, SR: 0.6, NR: 0.2}, 0.3 + 0.1 + 0.4),
        ({CR: 1, SR: 0.5, NR: 0, OTHER_CR: 0.7, OTHER_SR: 0.2}, 0.7 + 0.2),
        ({NR: 0.4}, 0),
    ],
)
def test_the_margin_losses_are_the_papers(depths, loss):
    logits = torch.tensor([[float(depth)] for depth in depths.values()]).logit(eps=1e-7)
    assert margin_loss(logits, torch.tensor(list(depths))).item() == pytest.approx(loss, abs=1e-5)


def test_rewordings_that_score_apart_cost_more_than_ones_that_score_alike():
    def loss(*depths):
        return steady_loss(torch.tensor(depths)[:, None].logit(), torch.tensor([SR, SR]))

    assert loss(0.3, 0.7) - loss(0.3, 0.3) == pytest.approx(0.4, abs=1e-5)


@pytest.fixture
def train(cli, tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "LEARNING_RATE", 0.01)
    monkeypatch.setattr(datasets, "LEVELS", tmp_path / "levels.csv")
    rows = "".join(f"s{n},cc,ss,nn,mm\n" for n in range(30))
    datasets.LEVELS.write_text("response,complex,simple,non_reflection,another\n" + rows)
    monkeypatch.setattr(datasets, "PARAPHRASES", tmp_path / "paraphrases.csv")
    columns = "question,response,complex,complex_again,simple,simple_again,non_reflection,disguised"
    rows = "".join(f"q,s{n},cc,ccc,ss,sss,nn,mm\n" for n in range(30))
    datasets.PARAPHRASES.write_text(f"{columns}\n{rows}")
    (tmp_path / sources.PAIR.name).parent.mkdir()
    rows = "".join(f"s{n},cc,cc,ss,nn,mm,nn,mm,nn,t\n" for n in range(40))
    (tmp_path / sources.PAIR.name).write_text(rows)
    return lambda *command: cli(
        *("train", *command, "--base", tiny_bert, "--data", tmp_path, "--out", tmp_path / "out"),
        *("--checkpoints", tmp_path / "checkpoints"),
    )


def test_a_trained_scorer_ranks_the_levels(train, cli, tmp_path):
    assert train("pair", "--no-annomi")[0] == 0
    assert "Neither AnnoMI nor MSRP" in (tmp_path / "out/README.md").read_text()
    _, out, _ = cli("evaluate", "pair", tmp_path / "out", "--data", tmp_path)
    assert re.search(r"Recall@1 +1\.00", out)


def test_the_six_baselines_get_equal_steps_and_one_table(train, cli, tmp_path):
    _, out, _ = train("baselines")
    steps = re.findall(r"^[\w-]+: (\d+) steps", out, re.MULTILINE)
    assert steps == steps[:1] * 6
    _, out, _ = cli("evaluate", "pair", *(tmp_path / "out").iterdir(), "--data", tmp_path)
    assert out.count("With mismatches: Kendall") == 6
