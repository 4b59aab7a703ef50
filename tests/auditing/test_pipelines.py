"""Steps whose `fit_transform` is not their `transform`."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import SVC, LinearSVC

import svmopt as so

RNG = np.random.default_rng(0)
X = RNG.integers(0, 8, (60, 2))
y = (RNG.random(60) < (X[:, 0] + 1) / 9).astype(int)


class Jitter(TransformerMixin, BaseEstimator):
    def __init__(self, seed=None):
        self.seed = seed

    def fit_transform(self, X, y=None):
        return X + np.random.default_rng(self.seed).normal(size=X.shape)

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X


@pytest.mark.parametrize("svm", [SVC(tol=1e-8), LinearSVC(tol=1e-8), so.SVC()])
def test_a_seeded_step_is_repeated(svm):
    report = so.audit(make_pipeline(Jitter(0), StandardScaler(), svm).fit(X, y), X, y)
    assert report.passed
    assert "Jitter gives other rows in training" in report.notes[0]


@pytest.mark.parametrize(
    "step", [Jitter(), TargetEncoder(), make_column_transformer((TargetEncoder(), [0, 1]))]
)
def test_an_unseeded_step_is_named_and_the_svm_is_not_blamed(step):
    report = so.audit(make_pipeline(step, SVC(tol=1e-8)).fit(X, y), X, y)
    (cause,) = report.worst.causes
    assert cause.startswith(f"{type(step).__name__} gave other rows in training")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_shortcut_that_gives_the_same_rows_excuses_nothing():
    report = so.audit(make_pipeline(PCA(), SVC(max_iter=2)).fit(X, y), X, y)
    assert "ran out of iterations" in report.worst.causes[0]
    assert report.notes == ()
