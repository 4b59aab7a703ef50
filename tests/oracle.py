"""The objectives again, from their definitions, in 200 bits. It shares no code with svmopt."""

import math
from fractions import Fraction

import numpy as np
from flint import arb, arb_mat, ctx
from scipy import sparse

import svmopt as so

precisely = ctx.workprec(200)


def dense(X):
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


@precisely
def kernel_matrix(kernel, A, B):
    """K(a, b) for the rows of A and of B. With a precomputed kernel, B lists columns of A."""
    if isinstance(kernel, so.Precomputed):
        return _matrix(dense(A)[:, B])
    # A run of equal columns counts once, with its length as a weight, so wide rows cost little.
    both = np.vstack([dense(A), dense(B)])
    starts = np.flatnonzero(np.append(True, (both[:, 1:] != both[:, :-1]).any(axis=0)))
    runs = np.diff(starts, append=both.shape[1]).tolist()
    A, B = _matrix(both[: A.shape[0], starts]), _matrix(both[A.shape[0] :, starts])
    weighted = [x * run for row in A.tolist() for x, run in zip(row, runs, strict=True)]
    K = arb_mat(A.nrows(), A.ncols(), weighted) * B.transpose()
    if isinstance(kernel, so.Linear):
        return K
    left, right = (
        [sum(x * x * run for x, run in zip(row, runs, strict=True)) for row in M.tolist()]
        for M in (A, B)
    )
    for i, j in np.ndindex(K.nrows(), K.ncols()):
        if isinstance(kernel, so.RBF):
            K[i, j] = (-kernel.gamma * (left[i] - 2 * K[i, j] + right[j])).exp()
        else:
            K[i, j] = (kernel.gamma * K[i, j] + kernel.coef0) ** kernel.degree
    return K


@precisely
def times(K, weights):
    return (K * arb_mat(len(weights), 1, [arb(weight) for weight in weights])).entries()


@precisely
def objective(problem, model):
    """The objective of the model once it is made feasible: no optimum is above it."""
    kernel, X, y = problem.kernel, problem.X, problem.y.tolist()
    centers, coef = model.centers, model.coef.tolist()
    if isinstance(kernel, so.Linear):
        centers, coef = model.w[None, :], [1.0]
    own = X[centers] if isinstance(kernel, so.Precomputed) else centers
    norm = _norm(kernel_matrix(kernel, own, centers), coef)
    scores = times(kernel_matrix(kernel, X, centers), coef)
    bias = model.bias if problem.fit_bias else _fixed_bias(problem)
    if isinstance(problem, so.NormConstrained | so.BiasOptimized):
        shrink = problem.radius / norm if norm > problem.radius else 1
        rows = np.flatnonzero(problem.active)
        targets = problem.targets.tolist()
        return max((targets[i] - y[i] * (shrink * scores[i] + bias)).mid() for i in rows)
    margins = [(label * (score + bias)).mid() for label, score in zip(y, scores, strict=True)]
    if isinstance(problem, so.HardMargin):
        return _penalty(problem, norm / min(margins)) if min(margins) > 0 else arb(math.inf)
    power = 1 if problem.loss == "hinge" else 2
    paying = [(c, z) for c, z in zip(problem.costs.tolist(), margins, strict=True) if z < 1]
    return (_penalty(problem, norm) + sum(c * (1 - z) ** power for c, z in paying)).mid()


@precisely
def dual_objective(problem, dual):
    """The dual objective of the point once it is made feasible: no optimum is below it."""
    y, alpha = problem.y.tolist(), _feasible(problem, dual)
    everyone = np.arange(len(y)) if isinstance(problem.kernel, so.Precomputed) else problem.X
    K = kernel_matrix(problem.kernel, problem.X, everyone)
    v, total = _norm(K, [a * label for a, label in zip(alpha, y, strict=True)]), sum(alpha)
    if isinstance(problem, so.NormConstrained | so.BiasOptimized):
        terms = zip(alpha, problem.targets.tolist(), y, strict=True)
        gain = sum(p * (arb(h) - label * _fixed_bias(problem)) for p, h, label in terms)
        return (gain - problem.radius * v).mid()
    if isinstance(problem, so.HardMargin):
        if not v > 0:
            return arb(math.inf if total > 0 else 0)
        return _penalty(problem, total / v)
    if problem.penalty == "norm":
        return (total / max(arb(1), v)).mid()
    if problem.loss == "squared_hinge":
        total -= sum(
            a * a / (4 * c) for a, c in zip(alpha, problem.costs.tolist(), strict=True) if c
        )
    return max(arb(0), (total - v * v / 2).mid())


def assert_true_bounds(solution):
    """The model and the dual point that came with the certificate prove its bounds."""
    problem, certificate = solution.problem, solution.certificate
    assert objective(problem, solution.model) <= certificate.upper
    assert dual_objective(problem, solution.dual) >= certificate.lower


def assert_witness(problem, witness):
    """α ≥ 0, Σα = 1, v(α) = 0 and, with a bias, Σαy = 0, all in fractions."""
    assert len(witness) == len(problem.y)
    assert all(isinstance(alpha, Fraction) and alpha >= 0 for alpha in witness)
    assert sum(witness) == 1
    signed = {i: alpha * int(problem.y[i]) for i, alpha in enumerate(witness) if alpha}
    assert not problem.fit_bias or sum(signed.values()) == 0
    for i in signed:  # v lies in the span of these rows, so it is zero if it is normal to each
        assert sum(a * _rational_kernel(problem, i, j) for j, a in signed.items()) == 0


def _rational_kernel(problem, i, j):
    kernel, (a, b) = problem.kernel, dense(problem.X[[i, j]]).tolist()
    if isinstance(kernel, so.Precomputed):
        return Fraction(a[j])
    if isinstance(kernel, so.RBF):  # distinct points are independent, as under this kernel
        return int(a == b)
    product = sum(Fraction(s) * Fraction(t) for s, t in zip(a, b, strict=True))
    if isinstance(kernel, so.Linear):
        return product
    return (Fraction(kernel.gamma) * product + Fraction(kernel.coef0)) ** kernel.degree


def _feasible(problem, dual):
    dual, imitation = np.maximum(dual, 0.0), hasattr(problem, "teacher")
    if isinstance(problem, so.SoftMargin):
        dual = np.minimum(dual, problem.costs) if problem.loss == "hinge" else dual
        dual = dual * (problem.costs > 0)
    sides = (problem.y > 0) * int(problem.fit_bias)
    if imitation:
        dual = dual * problem.active
        for side in set(sides):
            if not dual[sides == side].any():
                dual = dual + (problem.active & (sides == side))
    totals = [
        sum(map(arb, dual[sides == side].tolist()), arb(0)).mid() for side in sorted(set(sides))
    ]
    wanted = arb(1) / len(totals) if imitation else min(totals)
    return [
        a * wanted / totals[side] if a else arb(0)
        for a, side in zip(dual.tolist(), sides, strict=True)
    ]


def _fixed_bias(problem):
    return problem.teacher.bias if isinstance(problem, so.NormConstrained) else 0.0


def _penalty(problem, norm):
    return (norm if problem.penalty == "norm" else norm * norm / 2).mid()


def _norm(K, weights):
    square = sum((a * b for a, b in zip(weights, times(K, weights), strict=True)), arb(0)).mid()
    return square.sqrt().mid() if square > 0 else arb(0)


def _matrix(values):
    return arb_mat(*values.shape, values.ravel().tolist())
