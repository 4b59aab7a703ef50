"""Problems chosen to make rounding errors add up, and the property that they must not break.

    python -m tests.certificate.hurting [CASES [SEED]]

Single precision is meant for large problems, so here it is forced on every case with an odd seed.
So is the product in parts, of which one is sparse, on a third of the cases.
"""

import sys
import warnings
from collections import Counter
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
from hypothesis import HealthCheck, Phase, given, reject, seed, settings
from hypothesis import strategies as st
from scipy import sparse

import svmopt as so
from svmopt.certificate import expansion, kernel_sums
from tests import oracle

SHAPES = (
    "equal values",
    "a large column",
    "far from the origin",
    "near-duplicates",
    "huge",
    "tiny",
)
KERNELS = ("linear", "rbf", "polynomial", "precomputed")
KINDS = ("hard", "hard, norm", "hinge", "hinge, norm", "squared hinge", "C.1", "D.1")


@dataclass(frozen=True)
class Case:
    shape: str
    kernel: str
    kind: str
    rows: int
    is_sparse: bool
    tol: float
    seed: int

    def data(self):
        """Rows, and a gamma that suits them."""
        rng = np.random.default_rng(self.seed)
        X = rng.normal(size=(self.rows, rng.integers(1, 5)))
        if self.shape == "equal values":  # as in one-hot data, and perhaps beside a large column
            runs = rng.multinomial(int(10 ** rng.uniform(2, 4.8)), np.full(6, 1 / 6))
            X = np.repeat(rng.random((self.rows, 6)) < 0.6, runs, axis=1) * rng.uniform(0.05, 1)
            X[:, 0] = (10 ** rng.uniform(0, 5.3) + 100 * rng.random(self.rows)) * rng.integers(2)
        elif self.shape == "a large column":  # each small term after it then rounds the same way
            width = int(10 ** rng.uniform(3.5, 4.8))
            filled = np.arange(width) < width * rng.choice([0.25, 0.5, 0.75, 1], (self.rows, 1))
            X = filled * rng.uniform(0.05, 1)
            X[:, 0] = 10 ** rng.uniform(3, 5.3) + 100 * rng.permutation(self.rows)
        elif self.shape == "far from the origin":
            X += 10 ** rng.uniform(1, 10) * rng.choice([1, 1, 1, -1], (self.rows, 1))
        elif self.shape == "near-duplicates":
            X[1::2] = X[:-1:2] + 10 ** rng.uniform(-16, -1) * X[1::2]
        else:
            X *= 10 ** (rng.uniform(3, 48) if self.shape == "huge" else -rng.uniform(3, 170))
        centred = self.kernel == "rbf" and rng.random() < 0.7
        with np.errstate(over="ignore", divide="ignore"):
            gamma = 10 ** rng.uniform(-1, 1) / np.mean(np.sum((X - centred * X.mean(0)) ** 2, 1))
        return X, float(min(gamma, 1e300))

    def rows_and_kernel(self):
        (X, gamma), rng = self.data(), np.random.default_rng(self.seed + 1)
        if self.kernel == "precomputed":  # with enough on the diagonal to be truly semidefinite
            K = X @ X.T
            return K + np.diag(1e-9 * K.diagonal() + 1e-305), so.Precomputed()
        kernel = {
            "linear": so.Linear(),
            "rbf": so.RBF(gamma),
            "polynomial": so.Polynomial(int(rng.integers(1, 6)), gamma, float(rng.integers(2))),
        }[self.kernel]
        return sparse.csr_array(X) if self.is_sparse else X, kernel

    def problem(self):
        (X, kernel), rng = self.rows_and_kernel(), np.random.default_rng(self.seed + 2)
        y = rng.permutation(np.arange(self.rows) % 2)
        options = {"kernel": kernel, "fit_bias": bool(rng.random() < 0.7)}
        options["penalty"] = "norm" if "norm" in self.kind else "squared"
        if "hard" in self.kind:
            return so.HardMargin(X, y, **options)
        options["loss"] = "squared_hinge" if "squared" in self.kind else "hinge"
        options["sample_weight"] = rng.uniform(0.1, 3, self.rows) if rng.random() < 0.3 else None
        soft = so.SoftMargin(X, y, C=10 ** rng.uniform(-2, 6), **options)
        if "hinge" in self.kind:
            return soft
        imitation = so.NormConstrained if self.kind == "C.1" else so.BiasOptimized
        return imitation(X, y, so.solve(soft, max_iter=30).model)


cases = st.builds(
    Case,
    st.sampled_from(SHAPES),
    st.sampled_from(KERNELS),
    st.sampled_from(KINDS),
    st.integers(2, 6),
    st.booleans(),
    st.sampled_from([1e-6, 1e-6, 1e-9]),
    st.integers(0, 2**32),
)


def screened(forced):
    return patch.object(kernel_sums, "SCREEN_FROM", 1) if forced else nullcontext()


def in_parts(forced):
    """Columns that some row lacks are thin, as is every third. The others go in a few parts."""

    def full_columns(shares):
        expansion.WIDEST = len(shares) // 4 + 1
        return (shares == 1) & (np.arange(len(shares)) % 3 != 1)

    patches = ExitStack()
    if forced:
        patches.enter_context(patch.multiple(expansion, full_columns=full_columns, WIDEST=1))
    return patches


@np.errstate(over="ignore", invalid="ignore")
def in_single_precision(case):
    """FLINT's verdict on the RBF sums of the case's rows, when none is taken again in doubles."""
    (X, kernel), rng = (
        replace(case, kernel="rbf").rows_and_kernel(),
        np.random.default_rng(case.seed),
    )
    weights = rng.choice([-1, 1], case.rows) * 10 ** rng.uniform(-1, 1, case.rows)
    weights *= 10 ** rng.uniform(-200, 100) * (
        rng.permutation(case.rows) < rng.integers(1, case.rows)
    )
    options = {"careful": False, "in_doubt": lambda *_: np.zeros(case.rows, dtype=bool)}
    with (
        screened(True),
        in_parts(case.seed % 3 == 0),
        patch.object(kernel_sums, "InSingles", wraps=kernel_sums.InSingles) as used,
    ):
        sums, errors = kernel_sums.kernel_sums(kernel, X, weights[:, None], **options)
    exact = oracle.times(oracle.kernel_matrix(kernel, X, X), weights.tolist())
    if any(abs(true - sums[i, 0]) > errors[i, 0] for i, true in enumerate(exact)):
        return "MISS: a sum is outside its errors"
    return "sums in single precision hold" if used.called else "sums too tall for single precision"


def solved(case):
    with warnings.catch_warnings(), screened(case.seed % 2), in_parts(case.seed % 3 == 0):
        warnings.simplefilter("ignore", so.ConvergenceWarning)
        try:
            return so.solve(case.problem(), tol=case.tol, max_iter=30)
        except (so.InvalidProblem, so.NotSeparable):
            reject()


def fault(solution):
    """What FLINT finds wrong with the bounds, if anything."""
    problem, bounds = solution.problem, solution.certificate
    primal = oracle.objective(problem, solution.model)
    dual = oracle.dual_objective(problem, solution.dual)
    if primal < bounds.lower or dual > bounds.upper:
        return "MISS: the optimum is outside the bounds"
    if primal > bounds.upper or dual < bounds.lower:
        return "MISS: the answer does not attain the bounds"
    return None


def tally(count, start):
    counts = Counter()

    @seed(start)
    @settings(
        max_examples=count,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases)
    def run(case):
        solution = solved(case)
        found = fault(solution)
        if case.kernel == "rbf":
            counts[verdict := in_single_precision(case)] += 1
            found = verdict if "MISS" in verdict else found
        counts.update(["cases", f"{solution.status} at tol = {case.tol:g}", found or "no miss"])
        if found:
            print(found, solution.status, case, flush=True)

    run()
    return counts


if __name__ == "__main__":
    count, start = map(int, [*sys.argv[1:], *["100000", "0"][len(sys.argv) - 1 :]])
    counts = tally(count, start)
    for name in sorted(counts):
        print(f"{counts[name]:>8,}  {name}")
    sys.exit(counts["no miss"] < counts["cases"])
