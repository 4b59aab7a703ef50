"""Seeded data of moderate size."""

import numpy as np
from scipy import sparse

import svmopt as so


def blobs(rows=60, features=3, apart=2.0, seed=0):
    """Two Gaussian classes, off the origin, whose means are `apart` standard deviations apart."""
    y = np.where(np.arange(rows) % 3, 1, -1)
    X = np.random.default_rng(seed).normal(size=(rows, features))
    X[:, 0] += y * apart / 2
    return X + 0.25, y


def documents(rows=200, words=3000, seed=0):
    """Sparse rows of length 1, with more than a thousand columns in use."""
    rng = np.random.default_rng(seed)
    X = sparse.random_array((rows, words), density=0.01, format="csr", rng=rng)
    X = sparse.csr_array(X / np.sqrt((X * X).sum(axis=1))[:, None])
    return X, np.where(X @ rng.normal(size=words) > -0.3, 1, -1)


def breast_cancer(C):
    """The linear problem on the raw data. Without a C, the hard margin."""
    from sklearn.datasets import load_breast_cancer

    X, y = load_breast_cancer(return_X_y=True)
    return so.HardMargin(X, y) if C is None else so.SoftMargin(X, y, C=C)


VARIANTS = {
    "hard": (so.HardMargin, {}),
    "hard-norm-unbiased": (so.HardMargin, {"penalty": "norm", "fit_bias": False}),
    "hinge": (so.SoftMargin, {}),
    "hinge-unbiased": (so.SoftMargin, {"fit_bias": False}),
    "squared-hinge": (so.SoftMargin, {"loss": "squared_hinge"}),
    "soft-norm": (so.SoftMargin, {"penalty": "norm"}),
    "C.1": (so.NormConstrained, {}),
    "D.1": (so.BiasOptimized, {}),
}
QUADRATIC = ("hard", "hinge", "hinge-unbiased", "squared-hinge")


def variant(name, X, y, kernel):
    """One of VARIANTS. A teacher is the soft margin's answer."""
    kind, options = VARIANTS[name]
    if kind in (so.HardMargin, so.SoftMargin):
        return kind(X, y, kernel=kernel, **options)
    return kind(X, y, so.solve(so.SoftMargin(X, y, kernel=kernel)).model)
