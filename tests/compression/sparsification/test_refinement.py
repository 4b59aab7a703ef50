"""Refinement keeps f ≤ ε, the ball and the rows, and claims no bound that it has lost."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import svmopt as so
from svmopt import theory
from svmopt.compression.sparsification import refinement, stepwise_regression
from svmopt.solvers.subgradient.steps import squared_reach
from svmopt.support import arrays
from tests import datasets, oracle
from tests.strategies import KINDS, problems


@pytest.mark.parametrize("nasty", [False, True])
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data(), eps=st.sampled_from([1 / 2, 1 / 5]), ball=st.sampled_from([1, 3, math.inf]))
def test_it_keeps_every_promise_of_the_plain_method(nasty, data, eps, ball):
    drawn = data.draw(problems(KINDS[2:], nasty=nasty))
    assume(0 < squared_reach(drawn) * (drawn.teacher_norm / eps) ** 2 < 3000)
    problem = type(drawn)(drawn.X, drawn.y, drawn.teacher, radius=ball * drawn.teacher_norm)

    plain, result = so.sparsify(problem, eps), so.sparsify(problem, eps, refine=True)

    assert result.violation <= eps
    assert float(oracle.objective(problem, result.model)) <= eps + 1e-9
    assert result.model.norm <= problem.radius * (1 + 1e-6)
    assert result.model.size <= result.unrefined_size == plain.model.size
    assert problem.fit_bias or result.model.bias == problem.teacher.bias
    if problem.kernel != so.Precomputed():
        rows = set(map(tuple, arrays.dense(problem.X)))
        assert set(map(tuple, arrays.dense(result.model.centers))) <= rows


@pytest.mark.parametrize("name", ["C.1", "D.1"])
def test_it_saves_a_third_and_repeats_itself(name):
    problem = datasets.variant(name, *datasets.blobs(rows=400), so.RBF(0.5))
    first, second = (so.sparsify(problem, 0.25, refine=True) for _ in range(2))
    assert first.model.size <= first.unrefined_size * 2 / 3
    assert np.array_equal(first.model.coef, second.model.coef)
    assert f"from {first.unrefined_size} vectors" in repr(first)


def test_rows_beyond_the_working_set_still_count(monkeypatch):
    monkeypatch.setattr(refinement, "BLOCK_ENTRIES", 2000)
    problem = datasets.variant("D.1", *datasets.blobs(rows=1500), so.RBF(0.5))
    result = so.sparsify(problem, refine=True)
    margins = problem.y * result.model.decision_function(problem.X)
    assert (problem.targets - margins)[problem.active].max() <= 0.5
    assert result.model.size < result.unrefined_size


def test_the_checker_has_the_last_word(monkeypatch):
    problem = datasets.variant("C.1", *datasets.blobs(), so.RBF(0.5))
    flattered = refinement._Fit(np.array([0]), np.array([1e-3]), 0.0, np.zeros(1), 1.0)
    monkeypatch.setattr(refinement._Search, "descend", lambda self, coef: [flattered])
    result = so.sparsify(problem, refine=True)
    assert result.model.size == result.unrefined_size > 1


def test_too_many_vectors_and_bad_flags_are_refused(monkeypatch):
    problem = datasets.variant("C.1", *datasets.blobs(), so.RBF(0.5))
    with pytest.raises(so.InvalidProblem, match="refine must be True or False"):
        so.sparsify(problem, refine="yes")
    monkeypatch.setattr(refinement, "MOST_VECTORS", 3)
    with pytest.raises(so.InvalidProblem, match="at most 3 vectors"):
        so.sparsify(problem, refine=True)


def test_theorem_b1_is_offered_only_where_the_steps_determine_the_model():
    (X, y), kernel = datasets.blobs(rows=200), so.RBF(0.5)
    unbiased, biased = (
        so.solve(so.SoftMargin(X, y, kernel=kernel, fit_bias=flag)).model for flag in (False, True)
    )
    covered = so.sparsify(so.NormConstrained(X, y, unbiased))
    assert covered.compression_size == covered.steps
    assert np.abs(covered.model.coef).sum() == covered.steps / 2  # each adds η = ½ to one row
    short = so.NormConstrained(X, y, unbiased, radius=0.95 * covered.model.norm)
    for result in (
        so.sparsify(so.NormConstrained(X, y, unbiased), refine=True),
        so.sparsify(so.NormConstrained(X, y, biased)),
        so.sparsify(so.BiasOptimized(X, y, unbiased)),
        so.sparsify(short),
    ):
        with pytest.raises(so.InvalidProblem, match="does not cover"):
            theory.compression_bound(0.1, k=result.compression_size, n=200, delta=0.1)


def test_a_step_size_from_the_data_costs_one_more_row():
    problem = so.NormConstrained([[1.0], [-2.0]], [1, -1], so.Model.linear([1.0]))
    result = so.sparsify(problem)
    assert result.compression_size == result.steps + 1


def test_stepwise_choices_match_refitting_from_scratch():
    rng = np.random.default_rng(0)
    A, b = rng.normal(size=(30, 9)), rng.normal(size=30)

    def fit(columns):
        x, (loss,) = np.linalg.lstsq(A[:, columns], b)[:2]
        return loss, x

    kept, grown = list(range(9)), [0, 1]
    for _ in range(4):
        kept = min(([k for k in kept if k != j] for j in kept[1:]), key=lambda c: fit(c)[0])
        grown = min(([*grown, j] for j in range(9) if j not in grown), key=lambda c: fit(c)[0])
    prices = np.append(0.0, np.ones(8))
    dropped, x = stepwise_regression.least_useful(A.T @ A, fit(range(9))[1], 4, prices)
    assert np.delete(np.arange(9), dropped).tolist() == kept
    assert x[kept] == pytest.approx(fit(kept)[1])
    assert stepwise_regression.most_useful(A.T @ A, A.T @ b, 2, 4, prices).tolist() == grown[2:]
