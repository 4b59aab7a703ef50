# %% [markdown]
# # Duality: how to know that an answer is the best
#
# Any feasible model bounds the optimum from above. For a bound from below, price each constraint
# $y_i\,g(x_i) \ge 1$ at some $\alpha_i \ge 0$. Subtracting $\sum_i \alpha_i(y_i\,g(x_i) - 1)$ from
# $\tfrac12\|w\|^2$ can only lower it, and the result is least at $w = \sum_i \alpha_iy_ix_i$,
# provided that $\sum_i \alpha_iy_i = 0$. What is left is the *dual*.
#
# **Claim.** Every such $\alpha$ gives a lower bound, and the best one meets the optimum. It picks
# out the nearest points of the two classes' convex hulls. If the hulls touch, it proves that no
# separator exists.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np

import svmopt as so
from svmopt import plot, testing

X = np.array([[0, 0], [1, 3], [-2, 1], [-1, 4], [3, 1], [5, 3], [5, -1], [6, 1]])
y = np.repeat([-1, 1], 4)

problem = so.HardMargin(X, y)
print(so.formulate(problem, "dual"))

# %% [markdown]
# Only the rows on the margin have a price. They are the *support vectors*, and the others could
# be deleted. With the optimum in hand, try a thousand other $\alpha$ too.

# %%
solution = so.solve(problem, tol=1e-10)
print(solution.explain())
print(so.prove(problem))

guesses = np.random.default_rng(0).dirichlet(np.ones(4), size=(1000, 2)).reshape(1000, 8) / 8
lower_bounds = guesses.sum(axis=1) - np.sum((guesses * y @ X) ** 2, axis=1) / 2
print(f"The best of the guesses is {lower_bounds.max():.4f}.")

# %% [markdown]
# Scale each class's $\alpha$ to sum to 1, and they average its rows into a point of its hull. The
# two points are $2/\|w\|$ apart. Move one row into the other hull, and they can be one point,
# which no plane can put on both sides.

# %%
ends = [np.average(X[y == side], axis=0, weights=solution.dual[y == side]) for side in (-1, 1)]

tangled = np.vstack([X[:4], [[0, 2]], X[5:]])
try:
    so.solve(so.HardMargin(tangled, y))
except so.NotSeparable as error:
    witness = np.array(error.witness)
    print("No separator. The witness is", *witness)

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.8), layout="constrained")
plot.hulls(X, y, ax=left)
plot.hulls(tangled, y, ax=right)
plt.show()

# %%
assert lower_bounds.max() < solution.objective
assert np.isclose(so.formulate(problem, "dual").solve().objective, solution.objective)
assert np.isclose(np.linalg.norm(ends[1] - ends[0]), 2 / solution.model.norm)
assert not np.any(witness * y @ tangled)  # exactly 0, in fractions

# %% [markdown]
# ## Exercise
#
# Derive the dual of the soft margin, $\tfrac12\|w\|^2 + C\sum_i s_i$ with a free bias, and write it
# in CVXPY. A row can always buy slack at the price $C$. What does that say about its $\alpha_i$?


# %%
def soft_dual(X, y, C, alpha):
    """Return a cp.Problem in the variable alpha, whose optimal value is the soft margin's."""
    raise NotImplementedError


# %%
def check(soft_dual):
    def formulation(problem):
        return soft_dual(problem.X, problem.y, problem.C, cp.Variable(len(problem.y)))

    testing.check_formulation(formulation, max_examples=20)


try:
    soft_dual(X, y, 1.0, cp.Variable(8))
except NotImplementedError:
    print("The exercise is not answered yet.")
else:
    check(soft_dual)
    print("Your answer passes.")
