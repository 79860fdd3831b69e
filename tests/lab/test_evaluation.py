import pytest

from reflectory_lab import depth_evaluation
from reflectory_lab.corpora import Statement
from reflectory_lab.datasets import Example
from reflectory_lab.filter_evaluation import agreement
from reflectory_shared.wire import Score

STATEMENTS = [
    Statement(f"s{n}", (f"1 s{n}", f"1.0 s{n}"), (f"0.5 s{n}",), ("0 a", "0 b", "0 c"))
    for n in range(4)
]


def first_words(figures):
    return {name: value.split()[0] for name, value in figures.items()}


def test_agreement_figures():
    rows = [("", 0.9), ("", 0.8), ("", 0.3), ("advice", 0.6), ("advice", 0.1), ("judges", 0.1)]
    figures = agreement(
        [
            (
                Example("", str(n), "b", not fault, fault),
                Score(
                    acceptable=chance > 0.5,
                    acceptability=chance,
                    depth=None,
                    level=None,
                    reasons=[] if chance > 0.5 else ["advice"],
                    truncated=False,
                ),
            )
            for n, (fault, chance) in enumerate(rows)
        ]
    )
    assert figures.pop("AUC").startswith("0.89 (")
    assert figures == {
        "Accuracy": "0.67 (0.30 to 0.90), 4/6",
        "Sensitivity": "0.67 (0.21 to 0.94), 2/3",
        "Specificity": "0.67 (0.21 to 0.94), 2/3",
        "Good: passed, rejected": "2, 1",
        "Bad: passed, rejected": "1, 2",
        "Caught: advice": "0.50 (0.09 to 0.91), 1/2",
        "Caught: judges": "1.00 (0.21 to 1.00), 1/1",
        "Caught, with the right reason": "0.33 (0.06 to 0.79), 1/3",
    }


def test_a_scorer_that_ignores_the_statement_is_found_out_by_mismatches():
    def scorer(triples):
        return [float(triple.reflection.split()[0]) for triple in triples]

    figures = first_words(depth_evaluation.on_pair(scorer, STATEMENTS))
    assert {figures[name] for name in ("Recall@1", "Pearson", "Spearman", "Kendall")} == {"1.00"}
    assert figures["With mismatches: Pearson"] == "0.53"


def test_a_tie_for_the_top_shares_the_credit():
    ranked = depth_evaluation.Ranked.of([(1, 1, 0, 0), (0.5, 0.5, 0.5, 0.5)])
    assert ranked.recall == (1 / 2 + 1 / 4) / 2
    assert ranked.kendall == pytest.approx(4 / 20**0.5 / 2)


def test_a_scorer_of_length_fails_the_behaviour_checks():
    figures = first_words(
        depth_evaluation.behaviour(lambda ts: [len(t.reflection.split()) / 100 for t in ts])
    )
    assert figures["Fails: a long non-reflection is low"] == "1.00"
    assert figures["Fails: a bare opener is low"] == "0.00"
    assert figures["Spearman with length, all replies"] == "1.00"
