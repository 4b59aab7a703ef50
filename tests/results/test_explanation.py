from dataclasses import replace

import numpy as np
import pytest

import svmopt as so
from tests import datasets

X, y = [[0, 0], [0, 1], [2, 0], [3, 1], [2.5, 0.5]], ["no", "no", "yes", "yes", "no"]
SOLUTION = so.solve(so.SoftMargin(X, y, C=3))


def test_each_row_has_its_role_multiplier_and_slack():
    explanation = SOLUTION.explain()
    assert explanation.role.tolist() == ["on", "outside", "inside", "on", "wrong"]
    assert explanation.multiplier == pytest.approx([0.8, 0, 3, 0.8, 3])
    assert explanation.slack == pytest.approx([0, 0, 0.2, 0, 1.9], abs=1e-6)
    assert repr(explanation).splitlines()[5].split() == [
        "4",
        "no",
        "wrong",
        "-0.9000",
        "3",
        "1.9000",
    ]
    assert "room to spare" not in repr(explanation)
    assert SOLUTION.explain(within=0.5).role[2] == "on"


@pytest.mark.parametrize("name", ["hard", "hinge", "squared-hinge"])
def test_roles_agree_with_the_exact_proof(name):
    problem = datasets.variant(name, *datasets.blobs(apart=7 if name == "hard" else 2), so.Linear())
    roles = so.solve(problem, tol=1e-10).explain(within=1e-5).role
    assert tuple(np.where(roles == "wrong", "inside", roles)) == so.prove(problem).roles


def test_rows_of_no_weight_are_ignored():
    solution = so.solve(so.SoftMargin(X, y, sample_weight=[1, 1, 1, 1, 0]))
    assert (solution.explain().role == "ignored").tolist() == [False] * 4 + [True]


def test_in_c_1_the_worst_rows_set_the_objective():
    solution = so.solve(so.NormConstrained(X, y, SOLUTION.model, radius=0.5))
    explanation = solution.explain()
    assert explanation.role.tolist() == ["better", "better", "worst", "better", "ignored"]
    assert explanation.slack[2] == pytest.approx(solution.objective)
    assert explanation.multiplier[2] == pytest.approx(1)


def test_a_long_table_is_abridged_unless_rows_are_chosen():
    solution = so.solve(so.SoftMargin(*datasets.blobs(500)))
    assert len(solution.explain().role) == 500
    assert len(repr(solution.explain()).splitlines()) < 32
    assert "of 500 rows" in repr(solution.explain())
    assert len(repr(solution.explain(slice(None))).splitlines()) > 500
    assert solution.explain([7, -1]).row.tolist() == [7, 499]
    assert solution.explain(3).row.tolist() == [3]
    assert repr(solution.explain([])).split()[-1] == "slack"


def test_a_rough_answer_says_that_it_is_rough():
    solution = so.solve(so.SoftMargin(*datasets.blobs()), so.Subgradient(), tol=0.1)
    assert "room to spare" in repr(solution.explain())


def test_labels_stay_text():
    explanation = so.solve(so.HardMargin([[0], [1]], ["<b>$x$", "\x1b[2J"])).explain()
    assert "&lt;b&gt;<code>$</code>x<code>$</code>" in explanation._repr_html_()
    assert "\x1b" not in repr(explanation)


@pytest.mark.parametrize("options", [{"rows": [5]}, {"rows": "all"}, {"within": 0}])
def test_bad_input(options):
    with pytest.raises(so.InvalidProblem, match=next(iter(options))):
        SOLUTION.explain(**options)


@pytest.mark.parametrize(
    ("loss", "roles", "slack"),
    [
        (so.terms.Hinge(at=2), ["wrong", "inside", "inside", "outside"], [3, 1.5, 1, 0]),
        (so.terms.HuberHinge(1), ["wrong", "inside", "on", "outside"], [2, 0.5, 0, 0]),
        (so.terms.Pinball(1), ["wrong", "inside", "on", "beyond"], [2, 0.5, 0, 0]),
        (so.terms.Logistic(), ["wrong", "right", "right", "right"], [1, 0, 0, 0]),
        (
            so.terms.Hinge(at=0) + so.terms.Hinge(at=0.5) + so.terms.Logistic(),
            ["wrong", "on", "beyond", "beyond"],
            [1.5, 0, 0, 0],
        ),
    ],
    ids=str,
)
def test_each_loss_has_its_own_margin(loss, roles, slack):
    problem = so.SoftMargin([[1], [0.5], [1], [3]], [-1, 1, 1, 1], loss=loss)
    explanation = replace(SOLUTION, problem=problem, model=so.Model.linear([1])).explain()
    assert explanation.role.tolist() == roles
    assert explanation.slack == pytest.approx(slack)
