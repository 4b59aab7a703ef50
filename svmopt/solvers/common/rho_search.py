"""Find the ρ at which the answer to the quadratic program has ‖w‖ = ρ, or ‖w‖ = R."""

from __future__ import annotations

import math

FARTHEST = 30  # the greatest factor by which a secant may move ρ while the root has no bracket


class RhoSearch:
    """A secant search, which falls back on bisection. Without a `radius`, it seeks ‖w‖ = ρ.

    While no row changes its role, w is affine in ρ with orthogonal parts, so ‖w‖² is linear in ρ².
    In those coordinates the secant is exact as soon as two points share their roles.
    """

    def __init__(self, radius: float | None) -> None:
        self.radius = radius
        self.low, self.high = 0.0, math.inf  # the root lies between
        self.last: tuple[float, float] | None = None  # ρ², and the miss in squares
        self.widths = [math.inf, math.inf]  # of the bracket at each step, as log(high/low)

    def miss(self, rho: float, norm: float) -> float:
        """Positive where ρ is too small."""
        return norm - rho if self.radius is None else self.radius - norm

    def following(self, rho: float, norm: float) -> float | None:
        """The ρ to try after one that gave this ‖w‖, or None if doubles have no better one."""
        miss = self.miss(rho, norm)
        self.low, self.high = (rho, self.high) if miss > 0 else (self.low, rho)
        if abs(miss) <= 1e-15 * norm or self.high <= self.low * (1 + 1e-15):
            return None
        wanted = rho if self.radius is None else self.radius
        secant = self._secant(rho * rho, miss * (norm + wanted))
        if self.low > 0 and self.high < math.inf:
            return self._inside_the_bracket(secant)
        points_the_right_way = secant > rho if miss > 0 else secant < rho
        if points_the_right_way:
            return min(max(secant, rho / FARTHEST), rho * FARTHEST)
        return self._stride(rho, norm)

    def _secant(self, x: float, y: float) -> float:
        """The ρ at which the line through this point and the last meets zero, or NaN."""
        last, self.last = self.last, (x, y)
        if last is None or last[1] == y:
            return math.nan
        root = x - y * (x - last[0]) / (y - last[1])
        return math.sqrt(root) if root > 0 else math.nan

    def _inside_the_bracket(self, secant: float) -> float:
        """Bisect if the secant leaves it, and every other time if two steps did not halve it."""
        self.widths.append(math.log(self.high / self.low))
        slow = self.widths[-1] > self.widths[-3] / 2 and len(self.widths) % 2
        inside = self.low < secant < self.high
        return secant if inside and not slow else math.sqrt(self.low * self.high)

    def _stride(self, rho: float, norm: float) -> float:
        """With no secant to follow, try to step past the root.

        ‖w‖/ρ only falls as ρ grows, so a step by `ratio` cannot reach it. The first stride takes
        the square of that ratio, and later ones a factor of ten.
        """
        ratio = norm / rho if self.radius is None else self.radius / max(norm, 1e-300)
        if len(self.widths) == 2:
            self.widths.append(math.inf)
            return rho * min(max(ratio, 0.1), 10.0) ** 2
        return rho * (10.0 if ratio > 1 else 0.1)
