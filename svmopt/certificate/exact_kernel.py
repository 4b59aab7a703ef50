"""The verifier's own kernels: exact where they are rational, and in balls for RBF."""

from __future__ import annotations

from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from svmopt.errors import InvalidProof
from svmopt.kernels import RBF, Kernel, Linear, Polynomial, Precomputed
from svmopt.results.proof import Progress
from svmopt.support.arrays import Floats, Rows, dense, used_columns
from svmopt.support.precision import precision
from svmopt.support.threads import tiles

TILE = 128
MOST_SINGULAR_ROWS = 200


def rational(value: Any) -> Any:
    return fmpq(*value.as_integer_ratio())


def inner_products(
    kernel: Kernel, X: Rows, weights: list[Any], progress: Progress
) -> tuple[list[Any], dict[int, Any] | None]:
    """⟨v, Φ_i⟩ for each row, where v = Σ weights_j Φ_j; and for the linear kernel, v by column."""
    support = [j for j, weight in enumerate(weights) if weight]
    on_support = fmpq_mat(len(support), 1, [weights[j] for j in support])
    if isinstance(kernel, Precomputed):
        if not is_semidefinite(X):
            raise InvalidProof("The proof does not hold: the kernel is not provably semidefinite.")
        return (_matrix(X[:, support]) * on_support).entries(), None
    columns = used_columns(X[support])  # no other column adds to an inner product with v
    centers, scores = _matrix(X[support][:, columns].T), []
    v = centers * on_support
    heights = _squares(X[support]) if isinstance(kernel, RBF) else []
    for rows in tiles(len(weights), TILE):
        progress("Checking rows", rows.start, len(weights))
        left = _matrix(X[rows][:, columns])
        if isinstance(kernel, Linear):
            scores += (left * v).entries()
            continue
        assert isinstance(kernel, Polynomial | RBF)
        products, gamma = left * centers, rational(kernel.gamma)
        shape = products.nrows(), products.ncols()
        if isinstance(kernel, Polynomial):
            coef0 = rational(kernel.coef0)
            K = fmpq_mat(*shape, [(gamma * p + coef0) ** kernel.degree for p in products.entries()])
        else:
            K = _gaussian(gamma, products, _squares(X[rows]), heights)
        scores += (K * on_support).entries()
    by_column = dict(zip(columns.tolist(), v.entries(), strict=True))
    return scores, by_column if isinstance(kernel, Linear) else None


def linear_scores(X: Rows, w: dict[int, Any], progress: Progress) -> list[Any]:
    columns, scores = [k for k in w if k < X.shape[1]], []
    weights = fmpq_mat(len(columns), 1, [w[k] for k in columns])
    for rows in tiles(X.shape[0], TILE):
        progress("Checking rows", rows.start, X.shape[0])
        scores += (_matrix(X[rows][:, columns]) * weights).entries()
    return scores


def rbf_matrix(kernel: Any, X: Rows) -> Any:
    rows, squares = _matrix(X[:, used_columns(X)]), _squares(X)
    return _gaussian(rational(kernel.gamma), rows * rows.transpose(), squares, squares)


def _gaussian(gamma: Any, products: Any, left: list[Any], right: list[Any]) -> Any:
    """‖x − x'‖² = ‖x‖² + ‖x'‖² − 2⟨x, x'⟩, exactly."""
    squares = fmpq_mat([[square, 1] for square in left]) * fmpq_mat([[1] * len(right), right])
    exponents = arb_mat(squares - 2 * products) * -gamma
    return arb_mat(len(left), len(right), [e.exp() for e in exponents.entries()])


def is_semidefinite(K: Floats) -> bool:
    """True only if it is proved. Duality needs it, and a rounded Gram matrix often lacks it."""
    if not np.array_equal(K, K.T):
        return False
    try:  # any M that makes MKMᵀ diagonally dominant will do, however it was found
        M = arb_mat(np.linalg.inv(np.linalg.cholesky(K.astype(float))).tolist())
        with precision(128):
            rows = (M * arb_mat(_matrix(K)) * M.transpose()).tolist()
            if all(2 * row[i] > sum(map(abs, row)) for i, row in enumerate(rows)):
                return True
    except np.linalg.LinAlgError:
        pass
    # No eigenvalue is negative exactly if det(tI + K) has no negative coefficient.
    return len(K) <= MOST_SINGULAR_ROWS and min((-_matrix(K)).charpoly().coeffs()) >= 0


def _matrix(X: Rows) -> Any:
    return fmpq_mat(*X.shape, [rational(x) if x else 0 for x in dense(X).ravel().tolist()])


def _squares(X: Rows) -> list[Any]:
    return [sum((rational(x) ** 2 for x in row[row != 0].tolist()), fmpq(0)) for row in dense(X)]


def bound_above(value: Any) -> Any:
    if not isinstance(value, arb):
        return value
    require(value.is_finite(), "its precision is too low")
    # The added radius keeps a number such as exp(−10¹²) from being written out as a fraction.
    return (value + arb(0, arb(2) ** (-4 * ctx.prec))).upper().fmpq()


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise InvalidProof(f"The proof does not hold: {otherwise}.")
