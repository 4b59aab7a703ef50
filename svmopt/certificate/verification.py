"""Check a proof. Nothing is solved here, and nothing is rounded against us.

The argument is weak duality: a feasible dual point's objective is at most the optimum, and a
feasible model's is at least the optimum. Doubles are fractions, so all arithmetic is exact but for
exp and the square root. FLINT encloses those in balls, of which we take the unfavourable end.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from flint import arb, ctx, fmpq

from svmopt.certificate.exact_kernel import inner_products, rational
from svmopt.errors import InvalidProof
from svmopt.results.proof import ROLES, Progress, Proof, Statement, hash_of
from svmopt.support.arrays import Floats, Rows

Numbers = list[Any]  # of FLINT's fractions, or of balls


def check_proof(proof: Proof, problem: Statement, X: Rows, y: Floats, progress: Progress) -> None:
    """Raise InvalidProof unless all that `proof` says holds for this problem on these rows."""
    _require(proof.data_hash == hash_of(X, y), "it is about other data")
    _require(len(proof.dual) == len(y), "it does not have one multiplier a row")
    scale, bias = rational(proof.scale), rational(proof.bias)
    with ctx.workprec(proof.precision):
        dual = DualPoint.on(problem, X, y, list(map(rational, proof.dual)), progress)
        _require(rational(proof.lower) <= dual.lower(), "the dual point is below its lower bound")
        upper = dual.upper(scale, bias)
        _require(upper <= rational(proof.upper), "the model is above its upper bound")
    if proof.w is not None:
        stated = {column: rational(value) for column, value in enumerate(proof.w) if value}
        true = dual.v is not None and {k: scale * v for k, v in dual.v.items() if scale * v}
        _require(stated == true, "w is not the dual point's")
    if proof.exact or proof.roles is not None or proof.bias_interval is not None:
        # Bounds that meet make α optimal. Under the squared penalty, w = v(α) is then optimal too.
        optimal = proof.exact and problem.penalty == "squared" and scale == 1
        _require(optimal, "it claims to be exact, and is not")
        low, high = dual.optimal_biases()
        interval = proof.bias_interval and tuple(map(rational, proof.bias_interval))
        _require(interval == (low, high) and low <= bias <= high, "the optimal biases differ")
        _require(proof.roles == dual.roles(bias), "a row has another role")
    if proof.statement != problem:  # a teacher's margins may differ, and the proof shows its own
        check_proof(proof, proof.statement, X, y, progress)


@dataclass(frozen=True)
class DualPoint:
    """α (or p), with v = Σ α_i y_i Φ_i and its `scores` ⟨v, Φ_i⟩. A model is w = scale·v."""

    problem: Statement
    y: list[int]
    costs: Numbers
    alpha: Numbers
    scores: Numbers
    v: dict[int, Any] | None  # by column, for the linear kernel
    square: Any  # at least ‖v‖²
    norm: Any  # at least ‖v‖

    @staticmethod
    def on(
        problem: Statement, X: Rows, labels: Floats, alpha: Numbers, progress: Progress
    ) -> DualPoint:
        y = [int(label) for label in labels]
        signed = [a * label for a, label in zip(alpha, y, strict=True)]
        _require(min(alpha) >= 0, "a multiplier is negative")
        _require(not problem.fit_bias or sum(signed) == 0, "the two classes do not balance")
        weights = problem.sample_weight or [1.0] * len(y)
        costs = [rational(problem.C or 0.0) * rational(weight) for weight in weights]
        scores, v = inner_products(problem.kernel, X, signed, progress)
        square = _at_most(sum((a * s for a, s in zip(signed, scores, strict=True) if a), fmpq(0)))
        return DualPoint(problem, y, costs, alpha, scores, v, square, _at_most(arb(square).sqrt()))

    def lower(self) -> Any:
        """The dual objective."""
        problem, total = self.problem, sum(self.alpha)
        if problem.targets is not None:  # C.1 and D.1: Σ p_i (h_i − y_i b) − R‖v‖
            rows = list(zip(self.alpha, map(rational, problem.targets), self.y, strict=True))
            _require(
                total == 1 and all(h > 0 for p, h, _ in rows if p), "p is no distribution on A"
            )
            gain = sum(p * (h - y * rational(problem.fixed_bias)) for p, h, y in rows)
            return gain - rational(problem.radius) * self.norm
        used = [(a, c) for a, c in zip(self.alpha, self.costs, strict=True) if a]
        if problem.loss == "hinge":
            _require(all(a <= c for a, c in used), "a multiplier is above its row's cost")
        if problem.loss == "squared_hinge":
            _require(all(c > 0 for _, c in used), "a row of weight 0 has a multiplier")
            total -= sum(a * a / (4 * c) for a, c in used)
        if problem.penalty == "norm":
            return total / max(self.norm, 1)  # which brings v into the unit ball
        return total - self.square / 2

    def upper(self, scale: Any, bias: Any) -> Any:
        """The primal objective of w = scale·v with this bias."""
        problem = self.problem
        _require(scale >= 0, "its scale is negative")
        _require(problem.fit_bias or bias == rational(problem.fixed_bias), "the bias is not free")
        if problem.radius is not None and scale * self.norm > rational(problem.radius):
            scale = rational(problem.radius) / self.norm  # which brings w into the ball
        z = self.margins(scale, bias)
        if problem.targets is not None:
            return max(
                rational(h) - z_i for h, z_i in zip(problem.targets, z, strict=True) if h > 0
            )
        loss = 0
        if problem.loss is None:  # the hard margin: a separator divided by its least margin
            _require(min(z) > 0, "the model does not separate the rows")
            scale /= min(z)
        else:
            power = 1 if problem.loss == "hinge" else 2
            loss = sum(
                c * (1 - z_i) ** power for c, z_i in zip(self.costs, z, strict=True) if z_i < 1
            )
        return loss + (
            scale * self.norm if problem.penalty == "norm" else scale**2 * self.square / 2
        )

    def margins(self, scale: Any, bias: Any) -> Numbers:
        """At most y_i(⟨w, Φ_i⟩ + bias), and exactly that for a rational kernel."""
        return [
            -_at_most(-y * (scale * s + bias)) for y, s in zip(self.y, self.scores, strict=True)
        ]

    def roles(self, bias: Any) -> tuple[str, ...]:
        return tuple(ROLES[(z >= 1) + (z > 1)] for z in self.margins(1, bias))

    def optimal_biases(self) -> tuple[Any, Any]:
        """For an optimal α: the biases that meet complementary slackness with it."""
        if not self.problem.fit_bias:
            return fmpq(0), fmpq(0)
        lows, highs, loss = Numbers(), Numbers(), self.problem.loss
        for y, c, a, score in zip(self.y, self.costs, self.alpha, self.scores, strict=True):
            margin = 1 - a / (2 * c) if a and loss == "squared_hinge" else 1
            bias = y * margin - score  # at which the row has that margin
            if loss is None or a < c or (a and loss == "squared_hinge"):  # it may have no less
                (lows if y > 0 else highs).append(bias)
            if a:  # it may have no more
                (highs if y > 0 else lows).append(bias)
        _require(lows and highs, "a class has no weight")
        return max(lows), min(highs)


def _at_most(value: Any) -> Any:
    if not isinstance(value, arb):
        return value
    _require(value.is_finite(), "its precision is too low")
    # The added radius keeps a number such as exp(−10¹²) from being written out as a fraction.
    return (value + arb(0, arb(2) ** (-4 * ctx.prec))).upper().fmpq()


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise InvalidProof(f"The proof does not hold: {otherwise}.")
