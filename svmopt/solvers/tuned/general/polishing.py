"""Put multipliers and weights exactly where they rest, and solve for the others directly.

The roles may leave those undetermined. So each Newton step is damped by a small part of the
barrier, which picks the solution that is nearest to the interior point.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from svmopt.solvers.tuned.general.coordinates import Coordinates, Point
from svmopt.solvers.tuned.general.systems import System
from svmopt.support.arrays import Floats, Mask

DAMPING = 1e-3
STEPS = 4


class Roles(NamedTuple):
    rests_at: Floats  # the end of its box at which each multiplier rests, or NaN
    barrier: Floats  # the curvature that the barrier adds to each piece
    at_the_tip: bool  # w = 0 under the norm penalty; or a ball does not bind


def snapped(at: Coordinates, point: Point, roles: Roles) -> Point:
    """Only the weights, and the prices that are idle: the other multipliers balance each other."""
    idle = (roles.rests_at == 0) & (np.arange(len(at.line)) >= len(at.paid))
    return point._replace(w=_held(at, point, roles)[0], alpha=np.where(idle, 0.0, point.alpha))


def polished(at: Coordinates, point: Point, roles: Roles) -> Point:
    (w, held), b, q, free = (
        _held(at, point, roles),
        point.b,
        point.stiffness,
        np.isnan(roles.rests_at),
    )
    alpha, on_weights = np.where(free, point.alpha, roles.rests_at), at.line >= at.height
    D = np.where(free & ~on_weights, at.curvature + DAMPING * roles.barrier, np.inf)
    damping = DAMPING * at.by_line(on_weights / roles.barrier)[at.height :]
    radial = at.form.penalty.l1_share is None
    if radial and roles.at_the_tip and not at.form.penalty.degree:
        damping, q = damping + DAMPING * q, 0.0
    searching, system = radial and not roles.at_the_tip, None
    for _ in range(STEPS):
        miss = at.shortfalls(w, b) - at.curvature * alpha
        e, cost = np.clip(miss[at.logistic], -600, 600), at.ceiling[at.logistic]
        alpha[at.logistic], miss[at.logistic] = cost * expit(e), 0.0
        D[at.logistic] = 1 / (cost * expit(e) * expit(-e))
        if system is None or searching or len(at.logistic):
            system = System(at, D, q + damping, held=held)
        v, imbalance = at.pull(alpha)
        step = system.solve(miss, v - q * w, imbalance)
        if searching:  # q moves too, until ‖w‖ is the radius, or 1/q under the norm penalty
            by_q, norm = system.solve(np.zeros(len(D)), -w, 0.0), np.linalg.norm(w)
            wanted, rate = (1 / q, 1 / q / q) if at.form.penalty.degree else (at.form.radius, 0.0)
            dq = (wanted - norm - w @ step.w / norm) / (w @ by_q.w / norm + rate)
            if abs(dq) < q:
                step, q = step.plus(dq, by_q), q + dq
        w, b, alpha = w + step.w, b + step.b, alpha + step.alpha
    alpha = np.clip(alpha, at.floor, at.ceiling)
    if not at.form.kernel.is_linear and q > 0 and not held.any():
        w = at.A.T @ at.amounts(alpha) / q  # so that the model is a sum over its support alone
    return Point(w, b, alpha, q) if np.isfinite(np.append(w, alpha).sum() + b) else point


def _held(at: Coordinates, point: Point, roles: Roles) -> tuple[Floats, Mask]:
    """w with the weights that are at 0 or on a bound put there exactly, and which those are."""
    w, held = point.w.copy(), np.zeros(at.width, dtype=bool)
    if roles.at_the_tip and at.form.penalty.degree == 1:
        return np.zeros(at.width), ~held
    pins = np.flatnonzero(np.isnan(roles.rests_at) & (at.line >= at.height))
    w[at.line[pins] - at.height] = at.sign[pins] * at.target[pins] + 0.0
    held[at.line[pins] - at.height] = True
    return w, held
