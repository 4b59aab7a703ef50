"""One right answer to each lesson's exercise, under the name that the lesson gives it."""

import cvxpy as cp
import numpy as np

import svmopt as so


def flattest(p, q):
    """Lesson 1. The plane climbs 2 over a run of ‖p − q‖, and is flattest if that is its way up."""
    w = 2 * (p - q) / np.sum((p - q) ** 2)
    return w, 1 - w @ p


def margin(w, X, y):
    """Lesson 2."""
    return np.min(y * (X @ w)) / np.linalg.norm(w)


def hard_margin(X, y, w, b):
    """Lesson 3. The bias lifts the plane and does not tilt it, so it stays out of the norm."""
    return cp.Problem(cp.Minimize(cp.norm(w)), [X[y > 0] @ w + b >= 1, X[y < 0] @ w + b <= -1])


def soft_margin(X, y, C, w):
    """Lesson 4."""
    s = cp.Variable(len(y), nonneg=True)
    return cp.Problem(cp.Minimize(cp.norm(w) + C * cp.sum(s)), [cp.multiply(y, X @ w) >= 1 - s])


def squared_hinge(z):
    """Lesson 5."""
    return cp.square(cp.pos(1 - z))


def soft_dual(X, y, C, alpha):
    """Lesson 6. No constraint can be worth more than the slack that would lift it."""
    objective = cp.sum(alpha) - cp.sum_squares(X.T @ cp.multiply(y, alpha)) / 2
    return cp.Problem(cp.Maximize(objective), [alpha >= 0, alpha <= C, y @ alpha == 0])


def quadratic_features(X, gamma, c):
    """Lesson 7. K is ⟨a, a'⟩² for a = (√γ x, √c), so Φ holds every product of two entries of a."""
    rows = np.column_stack([np.sqrt(gamma) * X, np.full(len(X), np.sqrt(c))])
    return np.array([np.outer(a, a).ravel() for a in rows])


def pulls(z, C):
    """Lesson 8."""
    return 2 * C * np.maximum(0, 1 - z)


def best_bias(worst_positive, worst_negative):
    """Lesson 9. It makes V₊ − β and V₋ + β equal."""
    return (worst_positive - worst_negative) / 2


def rebuild(rows, labels, eta, radius):
    """Lesson 10."""
    u = np.zeros(rows.shape[1])
    for x, y in zip(rows, labels, strict=True):
        u += eta * y * x
        u *= radius / max(radius, np.linalg.norm(u))
    return u


def least_hinge(X, y, radius, w):
    """Lesson 11. A w in this ball with less loss would beat the soft margin's own answer."""
    loss = cp.mean(cp.pos(1 - cp.multiply(y, X @ w)))
    return cp.Problem(cp.Minimize(loss), [cp.norm(w) <= radius])


def my_solver(problem):
    """Lesson 12: sequential minimal optimisation, in the signed multipliers a = αy."""
    X, y, C = problem.X, problem.y, problem.C
    a, low, high = np.zeros(len(y)), np.minimum(0, C * y), np.maximum(0, C * y)
    for _ in range(20_000):
        w = X.T @ a
        gains = y - X @ w  # the dual's gradient, and also the bias that puts each row on the margin
        slacks = np.maximum(0, y * (gains - gains[:, None])).sum(axis=1)
        upper = w @ w / 2 + C * slacks.min()
        if upper - (a @ y - w @ w / 2) <= 1e-4 * upper:
            return w, gains[slacks.argmin()]
        i = np.where(a < high, gains, -np.inf).argmax()
        j = np.where(a > low, gains, np.inf).argmin()
        best = (gains[i] - gains[j]) / max(np.sum((X[i] - X[j]) ** 2), 1e-12)
        step = min(best, high[i] - a[i], a[j] - low[j])
        a[i], a[j] = a[i] + step, a[j] - step
    raise so.SolverFailed("The gap is still open.")
