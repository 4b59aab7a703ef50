"""Hypothesis strategies for problems of every kind, on tame data and on nasty data.

Tame rows are small integers: they shrink to something readable, and they are full of ties,
repeats and contradictions. Nasty rows are Gaussian, and then abused.
"""

import warnings

import numpy as np
from hypothesis import assume, note, reject
from hypothesis import strategies as st
from scipy import sparse

import svmopt as so

# By name, because Hypothesis cannot print a class that defines `_repr_pretty_`.
KINDS = ("HardMargin", "SoftMargin", "NormConstrained", "BiasOptimized")
KERNELS = ("linear", "rbf", "polynomial", "precomputed")
OBJECTIVES = (("squared", "hinge"), ("squared", "squared_hinge"), ("norm", "hinge"))

seeds = st.integers(0, 2**16)


@st.composite
def tame_data(draw, most_rows=10):
    width = draw(st.integers(1, 3))
    row = st.lists(st.integers(-3, 3), min_size=width, max_size=width)
    rows = draw(st.lists(row, min_size=2, max_size=most_rows))
    others = st.lists(st.sampled_from([-1, 1]), min_size=len(rows) - 2, max_size=len(rows) - 2)
    return np.array(rows, dtype=float), np.array([-1, 1, *draw(others)])


@st.composite
def nasty_data(draw):
    rng = np.random.default_rng(draw(seeds))
    count, width = draw(st.sampled_from([3, 8, 20, 40])), draw(st.sampled_from([1, 2, 5, 50]))
    X = rng.normal(size=(count, width))
    if draw(st.booleans()):  # of low rank
        X = X[:, : (width + 2) // 3] @ rng.normal(size=((width + 2) // 3, width))
    if draw(st.booleans()):  # ties, and zeros
        X = np.round(X)
    scores = X @ rng.normal(size=width) + draw(st.sampled_from([0, 1])) * rng.normal(size=count)
    y = np.where(scores > np.median(scores), 1, -1)
    y[scores.argmin()], y[count - 1 - scores[::-1].argmax()] = -1, 1
    again = rng.integers(count, size=draw(st.sampled_from([0, 1, count])))
    X, y = np.vstack([X, X[again]]), np.append(y, y[again] * draw(st.sampled_from([1, 1, -1])))
    X = X * 10.0 ** (draw(st.sampled_from([0, 3])) * rng.uniform(-1, 1, size=width))
    return (X + draw(st.sampled_from([0, 0, 1e2, 1e5]))) * draw(st.sampled_from([1, 1e-4, 1e4])), y


@st.composite
def problems(draw, kinds=KINDS, kernels=KERNELS, objectives=OBJECTIVES, nasty=False):
    """Hard margins among them may have no separator."""
    kind, name = draw(st.sampled_from(kinds)), draw(st.sampled_from(kernels))
    X, y = draw(nasty_data() if nasty else tame_data())
    kernel = draw(_kernels(name, X))
    if name == "precomputed":
        whole = np.round(X * 2.0 ** (20 - np.frexp(np.abs(X).max())[1])) if nasty else X
        X = whole @ whole.T * (2.0**-40 if nasty else 1)  # exact, and so exactly semidefinite
    if draw(st.booleans()):
        X = sparse.csr_array(X)
    if kind in ("HardMargin", "SoftMargin"):
        options = draw(_margin_options(kind, y, objectives, nasty)) | {"kernel": kernel}
    else:
        options = draw(_imitation_options(X, y, kernel))
    try:
        problem = getattr(so, kind)(X, y, **options)
    except so.InvalidProblem:
        if "teacher" not in options:
            raise
        reject()  # the teacher gets too few rows right
    note(f"X = {sparse.csr_array(X).toarray().tolist()}\ny = {y.tolist()}\noptions = {options}")
    return problem


@st.composite
def solved(draw, problems):
    """The reference's solutions of those problems that have one."""
    try:
        solution = _solve_quietly(draw(problems), so.Reference())
    except so.NotSeparable:
        reject()
    assume(solution.certificate.gap <= 1e-6)
    return solution


def models(problem):
    """Any model that fits the problem, however poor."""
    return _models(problem.X, problem.kernel, (1.0, 0.01, 100.0))


def _kernels(name, X):
    if name == "rbf":
        spread = X.var(axis=0).sum() if np.ptp(X, axis=0).any() else 1.0
        return st.sampled_from([so.RBF(gamma / spread) for gamma in (1, 0.1, 10)])
    if name == "polynomial":
        gamma = 1 / ((X * X).sum(axis=1).max() or 1.0)
        return st.builds(so.Polynomial, st.integers(1, 3), st.just(gamma), st.sampled_from([1, 0]))
    return st.just(so.Linear() if name == "linear" else so.Precomputed())


@st.composite
def _margin_options(draw, kind, y, objectives, nasty):
    penalty, loss = draw(st.sampled_from(objectives))
    options = {"fit_bias": draw(st.booleans()), "penalty": penalty}
    if kind == "HardMargin":
        return options
    Cs = [1, 1e-6, 1e-3, 1e3, 1e6] if nasty else [1, 0.1, 10]
    options |= {"loss": loss, "C": draw(st.sampled_from(Cs))}
    if draw(st.booleans()):
        rng = np.random.default_rng(draw(seeds))
        weights = rng.choice([0, 1e-3, 1, 1e3] if nasty else [0, 0.5, 1, 3], size=len(y))
        weights[[y.argmin(), y.argmax()]] = 1
        options["sample_weight"] = weights
    return options


@st.composite
def _models(draw, X, kernel, scales):
    rng, scale = np.random.default_rng(draw(seeds)), draw(st.sampled_from(scales))
    rows = rng.integers(X.shape[0], size=draw(st.integers(1, 6)))
    centers = rows if kernel == so.Precomputed() else X[rows]
    coef = rng.normal(size=len(rows))
    largest = np.abs(so.Model(kernel, centers, coef).decision_function(X)).max()
    bias = draw(st.sampled_from([0.0, 0.25, -0.5]))
    return so.Model(kernel, centers, coef * scale / (largest or 1.0), bias * scale)


@st.composite
def _imitation_options(draw, X, y, kernel):
    if draw(st.booleans()):
        teacher = draw(_models(X, kernel, (1.0, 3.0)))
    else:
        problem = so.SoftMargin(X, y, kernel=kernel, fit_bias=draw(st.booleans()))
        teacher = _solve_quietly(problem, so.Tuned()).model
    return {"teacher": teacher, "radius": draw(st.sampled_from([None, None, 0.5, 5.0]))}


def _solve_quietly(problem, method):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", so.ConvergenceWarning)
        return so.solve(problem, method)
