"""Random mixes of terms, and their optimum by a CVXPY model written from the definitions."""

import cvxpy as cp
import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

import svmopt as so
from svmopt import terms
from tests.oracle import dense

LOSSES = [
    None,  # the hard margin
    "hinge",
    "squared_hinge",
    terms.Hinge(at=0.5),
    terms.HuberHinge(0.5),
    terms.Pinball(0.3),
    terms.Logistic(),
    terms.Hinge() + 2 * terms.Hinge(at=0),
    0.5 * terms.Logistic() + terms.SquaredHinge(at=2) + terms.Pinball(1),
]
ON_ANY_KERNEL = ["squared", "norm", terms.Ball(0.7)]
PENALTIES = [*ON_ANY_KERNEL, terms.L1(), terms.ElasticNet(0.4)]


def random_mix(seed):
    """A small problem that has an answer: a planted model meets all of its constraints."""
    rng = np.random.default_rng(seed)

    def pick(options):
        return options[rng.integers(len(options))]

    n, d = rng.integers(6, 30), rng.integers(2, 7)
    kernel = pick([so.Linear()] * 3 + [so.RBF(0.4), so.Polynomial(2, 0.5, 1)])
    loss, penalty = pick(LOSSES), pick(PENALTIES if kernel.is_linear else ON_ANY_KERNEL)
    penalty = "squared" if loss is None and isinstance(penalty, terms.Ball) else penalty
    X = rng.normal(size=(n, d)) * (rng.random((n, d)) < 0.8) + 0.1 * np.eye(n, d)
    w = rng.normal(size=d) * (rng.random(d) < 0.7) + 0.1 * np.eye(d)[0]
    planted = so.Model.linear(w) if kernel.is_linear else so.Model(kernel, X[:d], w)
    X = X[np.abs(planted.decision_function(X)) > 0.05 * planted.norm] if loss is None else X
    scores = planted.decision_function(X) if len(X) else np.ones(1)
    y = np.sign(scores + (loss is not None) * rng.normal(size=len(X)) + 1e-9)
    if len(set(y)) < 2:
        return random_mix(seed + 10**9)
    factor = 1.5 / np.abs(scores).min() if loss is None else 0.5 / planted.norm
    w, scores = factor * w, factor * scores
    group = rng.permutation(len(y)) < len(y) // 2
    contrast = np.where(group, 1 / group.sum(), -1 / (~group).sum())
    A, Z = rng.normal(size=(2, d)), rng.normal(size=(3, d))
    at_Z = factor * planted.decision_function(Z)
    constraints = [
        terms.ScoreConstraint(X, contrast @ scores - 0.01, contrast @ scores + 0.01, contrast),
        terms.ScoreConstraint(Z, lower=at_Z - 0.1),
        terms.ScoreConstraint(Z[:1], at_Z[0], at_Z[0]),
    ]
    if kernel.is_linear:
        constraints += [
            terms.Bounds(np.where(w >= 0, 0, -np.inf), np.where(w < 0, 0, np.inf)),
            terms.Bounds(w - 0.2, w + 0.3),
            terms.LinearConstraint(A, upper=A @ w + 0.05),
            terms.LinearConstraint(np.ones(d), w.sum(), w.sum()),
        ]
    chosen = [constraints[k] for k in rng.permutation(len(constraints))[: pick([0, 1, 1, 2, 3])]]
    options = {"kernel": kernel, "penalty": penalty, "constraints": chosen}
    options["fit_bias"] = bool(rng.random() < 0.7)
    X = sparse.csr_array(X) if rng.random() < 0.3 else X
    if loss is None:
        return so.HardMargin(X, y, **options)
    weights = rng.integers(1, 4, len(y)) / 2 if rng.random() < 0.3 else None
    return so.SoftMargin(
        X, y, C=10 ** rng.uniform(-1, 1), loss=loss, sample_weight=weights, **options
    )


def by_the_textbook(problem):
    """The optimum, the model, and one multiplier a row, to about 1e-7."""
    kernel, X = problem.kernel, dense(problem.X)
    on_scores = [c for c in problem.constraints if isinstance(c, terms.ScoreConstraint)]
    centers = np.unique(np.vstack([X, *(dense(c.rows) for c in on_scores)]), axis=0)
    basis = np.eye(X.shape[1])
    if not kernel.is_linear:
        values, vectors = np.linalg.eigh(_gram(kernel, centers, centers))
        basis = vectors[:, values > 1e-11] / np.sqrt(values[values > 1e-11])
    w, b = cp.Variable(basis.shape[1]), cp.Variable() if problem.fit_bias else cp.Constant(0.0)

    def score(rows):
        return (
            dense(rows) if kernel.is_linear else _gram(kernel, dense(rows), centers) @ basis
        ) @ w + b

    z, penalty = cp.Variable(len(X)), terms.as_term(problem.penalty).expression(cp, w)
    constraints = [z == cp.multiply(problem.y, score(X)), *penalty.constraints.values()]
    objective = penalty.value
    if isinstance(problem, so.HardMargin):
        constraints.append(z >= 1)
    else:
        objective = objective + problem.costs @ terms.as_term(problem.loss).definition(cp, z)
    for c in problem.constraints:
        if isinstance(c, terms.ScoreConstraint):
            value = score(c.rows) if c.weights is None else c.weights @ score(c.rows)
        else:
            value = w if isinstance(c, terms.Bounds) else c.A @ w
        lower, upper = (np.broadcast_to(side, value.shape) for side in (c.lower, c.upper))
        for k in range(value.size):
            constraints += [value[k] == lower[k]] if lower[k] == upper[k] else []
            constraints += [value[k] >= lower[k]] if -np.inf < lower[k] < upper[k] else []
            constraints += [value[k] <= upper[k]] if lower[k] < upper[k] < np.inf else []
    optimum = cp.Problem(cp.Minimize(objective), constraints).solve(
        "CLARABEL", max_step_fraction=0.9
    )
    if kernel.is_linear:
        model = so.Model.linear(w.value, float(b.value))
    else:
        model = so.Model(kernel, centers, basis @ w.value, float(b.value))
    return optimum, model, constraints[0].dual_value


def _gram(kernel, A, B):
    if isinstance(kernel, so.RBF):
        return rbf_kernel(A, B, kernel.gamma)
    return polynomial_kernel(A, B, kernel.degree, kernel.gamma, kernel.coef0)


def degenerate_mix(seed):
    """Small whole numbers, with twins, ties and constraints that repeat. It may be infeasible."""
    rng = np.random.default_rng(seed)

    def pick(options):
        return options[rng.integers(len(options))]

    X = rng.integers(-1, 3, (rng.integers(3, 12), rng.integers(1, 4))).astype(float)
    X = np.c_[X, X[:, :1], 0 * X[:, :1]] if rng.random() < 0.5 else X
    y = np.where(X[:, 0] + pick([0, 3]) * rng.normal(size=len(X)) > 0.5, 1, -1)
    if len(set(y)) < 2:
        return degenerate_mix(seed + 10**9)
    kernel = pick([so.Linear()] * 3 + [so.RBF(0.5), so.Polynomial(2, 1, 1)])
    loss = pick([*LOSSES, terms.Hinge(at=0), terms.SquaredHinge(at=-1)])
    on_features = [terms.L1(), terms.L1(), terms.ElasticNet(0.5)] * kernel.is_linear
    balls = [terms.Ball(0.7), terms.Ball(30.1)] * (loss is not None)
    ones = np.ones(X.shape[1])
    constraints = [
        terms.ScoreConstraint(X[[0, 0]], 1, 1),
        terms.ScoreConstraint(X[:2], lower=0, weights=[[1, -1], [-1, 1]]),
        terms.ScoreConstraint(X, upper=1),
        terms.ScoreConstraint([2 * ones], lower=-1, upper=0),
    ]
    if kernel.is_linear:
        constraints += [
            terms.Bounds(0),
            terms.Bounds(-1, {0: 0}),
            terms.Bounds({len(ones) - 1: 0.25}),
            terms.LinearConstraint([ones, 2 * ones], [1, 2], [1, 2]),
        ]
    options = {
        "kernel": kernel,
        "penalty": pick(["squared", "norm", *on_features, *balls]),
        "fit_bias": bool(rng.random() < 0.7),
        "constraints": [pick(constraints) for _ in range(pick([0, 1, 2, 3]))],
    }
    if loss is None:
        return so.HardMargin(X, y, **options)
    weights = np.r_[1, rng.integers(0, 3, len(y) - 1)] + (y != y[0]) if rng.random() < 0.3 else None
    return so.SoftMargin(X, y, C=pick([0.125, 1, 16]), loss=loss, sample_weight=weights, **options)
