import numpy as np
import pytest
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import svmopt as so
from tests.estimators.training.samples import clouds


@pytest.mark.parametrize(
    "settings",
    [{"C": 3, "class_weight": "balanced"}, {"kernel": "linear"}, {"kernel": laplacian_kernel}],
)
def test_the_audit_holds_svc_to_the_problem_that_it_solved(settings):
    (X, y), weights = clouds(), np.arange(90) % 4 / 2
    model = make_pipeline(StandardScaler(), so.SVC(**settings))
    report = so.audit(model.fit(X, y, svc__sample_weight=weights), X, y, sample_weight=weights)
    assert report.passed
    assert report.trainer == "svmopt SVC, after StandardScaler"
    expected = [certificate.upper for certificate in model[-1].certificates_]
    assert [pair.objective for pair in report.pairs] == pytest.approx(expected)
    assert not so.audit(model, X, y).passed


def test_a_hard_margin_is_audited_as_an_equivalent_soft_one():
    X, y = clouds(2)
    model = so.SVC(C=np.inf).fit(X, y)
    report = so.audit(model, X, y)
    assert report.passed
    assert report.objective == pytest.approx(model.certificate_.upper)
    assert "hard margin" in report.notes[0]


def test_a_compressed_model_does_not_pass_for_its_teacher():
    X, y = clouds(2, apart=0.7)
    report = so.audit(so.CompressedSVC(size=2).fit(X, y), X, y)
    assert report.verdict == "suboptimal"
    assert "small model" in report.notes[0]


def test_an_unfitted_estimator_is_refused():
    with pytest.raises(so.InvalidProblem, match="not fitted"):
        so.audit(so.SVC(), *clouds())
