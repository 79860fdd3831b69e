import json
import re
from pathlib import Path

import pytest

from reflectory_cli import one_process
from reflectory_lab.study.plan import READY, load_plan
from reflectory_lab.study.sweeps import predicted
from tests.scripted import ScriptedBackend, generator_app, rqc_app

PLAN = """
inputs = "in.csv"
rows = 3
[grid]
profile = "few-shot"
primers = [2, 4]
filter = [false, true]
"""


@pytest.fixture
def backend(monkeypatch, run):
    class Retrying(ScriptedBackend):
        async def generate(self, prompt, seed):
            self.lines = iter(["0.9 good" if prompt.retry else "0.1 bad"])
            return await super().generate(prompt, seed)

    def connect(self, settings):
        api = one_process.join(settings, generator_app(settings, backend), rqc_app(settings))
        return one_process.client_of(api)

    backend = Retrying()
    monkeypatch.setattr(one_process.Workbench, "connect", connect)
    Path("in.csv").write_text("question,response\n" + "".join(f"Why?,r{n}\n" for n in range(9)))
    Path("plan.toml").write_text(PLAN)
    return backend


def test_a_grid_runs_records_its_settings_and_resumes(run, backend):
    _, out, _ = run("experiment", "plan.toml", "-o", "runs", "--report", "r.html")
    assert re.search(r"primers=4 +0.00 .* 1.00 .* 0.82 +0.00", out)
    assert {len(prompt.primers) for prompt in backend.prompts} == {2, 4}
    assert Path("runs/sweep.svg").read_text() in Path("r.html").read_text()

    results = Path("runs/results.jsonl")
    whole = results.read_text()
    rows = [json.loads(line) for line in whole.splitlines()]
    assert len({(row["response"], row["seed"]) for row in rows}) == 3
    assert (rows[-1]["settings"]["primers"], rows[-1]["models"]["generator"]) == (4, "scripted@1")
    results.write_text(whole[:-20])
    backend.prompts.clear()
    run("experiment", "plan.toml", "-o", "runs")
    assert (results.read_text(), len(backend.prompts)) == (whole, 2)
    assert (
        "other inputs or settings" in run("experiment", "plan.toml", "-o", "runs", "--rows", 4)[0]
    )

    run("labels", "export", results, "-o", "sheet.csv")
    Path("sheet.csv").write_text(Path("sheet.csv").read_text().replace(",\n", ",no\n"))
    out = run("experiment", "plan.toml", "-o", "runs", "--labels", "sheet.csv")[1]
    assert re.search(r"Labelled hit rate.*filter=True +0.00", out, re.S)


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("[grid]\nprimers = [2, 13]", "PRIMERS"),
        ("[grid]\nprimer = 2", "grid.primer"),
        ("[grid", "not UTF-8 TOML"),
        ("[grid]", "--inputs"),
    ],
)
def test_a_bad_plan_fails_before_anything_runs(run, plan, message):
    Path("plan.toml").write_text(plan)
    assert message in run("experiment", "plan.toml", "-o", "runs")[0]


def test_the_papers_experiments_ship_and_its_predictions_come_out():
    points = {name: len(load_plan(name).points) for name in READY}
    assert points == {"primers": 7, "sampling": 16, "filter": 2}
    assert predicted(0.54, 0.90, 0.71) == ("0.87", "0.78")
