"""Our own models need no options, and the audit says where it differs from their training."""

import numpy as np
import pytest
from scipy import sparse

import svmopt as so
from svmopt.models.model import annotated, rescaled
from tests.estimators.training.samples import clouds

X, y = clouds(2, apart=0.7)
X3, y3 = clouds()


@pytest.mark.parametrize(
    "problem",
    [
        so.SoftMargin(X, y, C=7),
        so.SoftMargin(X, y, C=0.2, loss="squared_hinge", fit_bias=False),
        so.SoftMargin(X, y, penalty="norm", kernel=so.RBF(1)),
        so.SoftMargin(X, y, sample_weight=1 + 2 * y),
        so.SoftMargin(sparse.csr_array(X), y),
        so.HardMargin(X, y, kernel=so.RBF(2), fit_bias=False),
    ],
    ids=repr,
)
@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_a_saved_solution_is_held_to_its_own_problem(problem, layout, tmp_path):
    so.save(solution := so.solve(problem), tmp_path / "model")
    report = so.audit(tmp_path / "model", layout(X), y)
    assert report.passed
    assert report.objective == pytest.approx(solution.objective, rel=1e-6)
    assert [note for note in report.notes if "hard margin" not in note] == []


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
@pytest.mark.parametrize("weights", [None, np.arange(90) % 4 > 0, np.arange(90) % 4 / 2])
def test_every_pair_of_an_svc_is_held_to_its_weights(kernel, weights):
    rows = X3 @ X3.T if kernel == "precomputed" else X3
    svc = so.SVC(C=2, kernel=kernel, class_weight={1: 3}).fit(rows, y3, weights)
    classes = {1: 3} if weights is not None and weights.dtype == float else None
    report = so.audit(svc.classifier_, rows, y3, sample_weight=weights, class_weight=classes)
    expected = [certificate.upper for certificate in svc.certificates_]
    assert [pair.objective for pair in report.pairs] == pytest.approx(expected)
    assert [note for note in report.notes if "semidefinite" not in note] == []


def test_weights_for_each_row_are_asked_for_and_checked():
    weights = 1.0 + np.arange(len(y))
    model = so.solve(so.SoftMargin(X, y, sample_weight=weights)).model
    with pytest.raises(so.InvalidProblem, match="sample_weight is needed"):
        so.audit(model, X, y)
    assert "weights are not those" in so.audit(model, X, y, sample_weight=weights[::-1]).notes[0]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"C": 0.01}, "with C = 2.0, but is audited with 0.01"),
        ({"loss": "squared_hinge"}, "with loss = 'hinge', but is audited with 'squared_hinge'"),
        ({"class_weight": {0: 5}}, "weights are not those"),
    ],
)
def test_an_option_that_contradicts_the_model_is_used_and_named(given, said):
    report = so.audit(so.solve(so.SoftMargin(X, y, C=2)).model, X, y, **given)
    assert report.verdict == "suboptimal"
    assert said in report.notes[0]
    assert report.worst.causes == report.notes


def test_other_data_is_noted_even_if_the_model_passes():
    model, moved = so.solve(so.SoftMargin(X, y, C=2)).model, X.copy()
    moved[5, 1] = np.nextafter(moved[5, 1], 9)
    assert so.audit(model, X, y, C=2).notes == ()
    report = so.audit(model, moved, y)
    assert report.passed
    assert "hash is not the one" in report.notes[0]
    assert "number differs" in so.audit(model, X[1:], y[1:]).notes[0]


def test_a_failure_under_the_norm_penalty_splits_into_its_shares():
    model = so.solve(so.SoftMargin(X, y, penalty="norm")).model
    turned = so.Model.linear(model.w[::-1], model.bias, model.classes)
    worst = so.audit(annotated(turned, provenance=model.provenance), X, y).worst
    assert worst.statement.startswith("Minimise ‖w‖ + C")
    assert "⟨w, Σ α·y·Φ(x)⟩ = ‖w‖" in [failure.condition for failure in worst.failures]
    assert sum(failure.share for failure in worst.failures) == pytest.approx(1, abs=5e-3)


def test_a_model_that_imitates_or_was_changed_needs_a_C():
    teacher = so.solve(so.SoftMargin(X, y)).model
    student = so.solve(so.BiasOptimized(X, y, teacher)).model
    for model in student, rescaled(teacher, 2.0, 0.0):
        with pytest.raises(so.InvalidProblem, match="C is needed"):
            so.audit(model, X, y)
    assert "trained as BiasOptimized" in so.audit(student, X, y, C=1).notes[0]
