# %% [markdown]
# # Testing a solver of your own
#
# A wrong SVM solver still classifies well, so accuracy will not find its bug. Duality will: the
# testing kit makes up problems, holds each answer against a proved optimum, and shrinks any
# failure until it can be checked by hand.
#
# **Claim.** A popular shortcut, treating the bias as the weight of a constant feature, solves a
# different problem. A few rows are enough to show it.

# %%
import matplotlib.pyplot as plt
import numpy as np

import svmopt as so
from svmopt import testing

# %% [markdown]
# Without a bias, the dual's only constraints are $0 \le \alpha_i \le C$. So we can maximise over
# one $\alpha_i$ at a time, and stop when the gap is small.


# %%
def coordinate_ascent(X, y, C):
    alpha, w = np.zeros(len(y)), np.zeros(X.shape[1])
    for _ in range(5000):
        for i, row in enumerate(y[:, None] * X):
            best = alpha[i] + (1 - row @ w) / (row @ row) if row.any() else C
            change = min(max(best, 0), C) - alpha[i]
            alpha[i] += change
            w += change * row
        upper = w @ w / 2 + C * np.maximum(0, 1 - y * (X @ w)).sum()
        if upper - (alpha.sum() - w @ w / 2) <= 1e-4 * upper:
            return w
    raise so.SolverFailed("The gap is still open.")  # to give up is honest


def without_bias(problem):
    return coordinate_ascent(problem.X, problem.y, problem.C), 0.0


unbiased = testing.Problems(fit_bias=False, data=["gaussian", "both_labels"])
print(testing.check_solver(without_bias, problems=unbiased, max_examples=10))

# %% [markdown]
# That holds. Now the shortcut.


# %%
def with_ones(problem):
    X = np.column_stack([problem.X, np.ones(len(problem.y))])
    w = coordinate_ascent(X, problem.y, problem.C)
    return w[:-1], w[-1]


try:
    testing.check_solver(with_ones, properties="optimality")
except testing.Counterexample as found:
    problem = found.problem
    print(found)

# %% [markdown]
# As a weight, $b$ is charged $\tfrac12b^2$, and so it is pulled towards 0. Moving the rows away
# from the origin makes the error worse, though it leaves the true optimum as it was.

# %%
X, y = np.array([[0.0], [1], [3], [4]]), np.array([-1, -1, 1, 1])
offsets = np.linspace(-2, 4, 13)
moved = [so.SoftMargin(X + offset, y) for offset in offsets]
true = [so.solve(each).objective for each in moved]
shortcut = [so.certify(each, so.Model.linear(*with_ones(each))).upper for each in moved]

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.8), layout="constrained")
line = np.linspace(3, 9, 2)[:, None]
left.plot(line, so.solve(moved[-1]).model.decision_function(line), color="#0072B2", label="optimum")
wrong = so.Model.linear(*with_ones(moved[-1]))
left.plot(line, wrong.decision_function(line), "--", color="#D55E00", label="shortcut")
left.plot(moved[-1].X, y, "ko", label="rows, at the height of their labels")
left.axhline(0, color="grey", linewidth=0.8)
left.set(xlabel="$x$", ylabel="$g(x)$", title="The shortcut cannot afford its bias")
right.plot(offsets + 2, true, color="#0072B2", label="optimum")
right.plot(offsets + 2, shortcut, "--", color="#D55E00", label="shortcut")
right.set(
    xlabel="centre of the rows", ylabel="objective", title="The error grows away from the origin"
)
left.legend()
right.legend()
plt.show()

# %%
assert len(problem.y) <= 4
assert so.certify(problem, so.Model.linear(*with_ones(problem))).upper > so.prove(problem).upper
assert np.allclose(true, 0.5)
assert np.isclose(shortcut[0], 0.5, rtol=1e-3)
assert shortcut[-1] > 2 * true[-1]

# %% [markdown]
# ## Exercise
#
# Write a solver with a free bias that passes. The dual gains the constraint
# $\sum_i \alpha_iy_i = 0$, so one $\alpha_i$ can no longer move alone, but two can. For the best
# $b$, notice that the cost is piecewise linear in it, with a corner for each row.


# %%
def my_solver(problem):
    """Return w and b, or raise so.SolverFailed to give up."""
    raise NotImplementedError


# %%
def check(my_solver):
    testing.check_solver(my_solver, max_examples=20)


try:
    my_solver(problem)
except NotImplementedError:
    print("The exercise is not answered yet.")
else:
    check(my_solver)
    print("Your answer passes.")
