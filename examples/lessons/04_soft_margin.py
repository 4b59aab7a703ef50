# %% [markdown]
# # The soft margin: slack, at a price
#
# When the classes overlap, no plane clears $\pm 1$ on every row. So let row $i$ fall short by a
# *slack* $s_i \ge 0$, and charge $C$ for each unit. Section 5 of Sheldon, *Notes on Support Vector
# Machines*, minimises $\|w\| + C\sum_i s_i$. Most software minimises
# $\tfrac12\|w\|^2 + C\sum_i s_i$.
#
# **Claim.** A higher price buys less slack and a thinner margin. The two objectives give different
# answers at the same $C$, but the squared one at $C$ and the notes' at $C/\|w\|$ agree.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np

import svmopt as so
from svmopt import plot, testing

y = np.repeat([-1, 1], 15)
X = np.random.default_rng(3).normal(size=(30, 2)) + np.outer(y, [0.9, 0.6])

notes = so.SoftMargin(X, y, C=1, penalty="norm", fit_bias=False)  # equations (22)-(25)
print(notes.statement)

# %%
prices = np.logspace(-2, 2, 25)
path = [so.solve(so.SoftMargin(X, y, C=C, fit_bias=False), tol=1e-10) for C in prices]
slopes = np.array([solution.model.norm for solution in path])
slacks = np.array([solution.explain().slack.sum() for solution in path])

# %% [markdown]
# At an optimum, the gradient of the penalty balances the rows' pull. That gradient is $w$ for
# $\tfrac12\|w\|^2$ and $w/\|w\|$ for $\|w\|$, so dividing $C$ by $\|w\|$ keeps the balance.


# %%
def solved(C, penalty):
    return so.solve(so.SoftMargin(X, y, C=C, penalty=penalty, fit_bias=False), tol=1e-10)


squared = solved(0.05, "squared")
same_price, matched = solved(0.05, "norm"), solved(0.05 / squared.model.norm, "norm")
print("squared, at C:      ", squared.model.w.round(4))
print("the notes', at C:   ", same_price.model.w.round(4))
print("the notes', at C/norm(w):", matched.model.w.round(4))

# %%
figure, axes = plt.subplots(1, 3, figsize=(13, 4.8), layout="constrained")
plot.boundary(squared, ax=axes[0]).set_title("Cheap slack: $C = 0.05$")
plot.boundary(path[-1], ax=axes[1]).set_title("Dear slack: $C = 100$")
plot.path(path, of="margin", ax=axes[2]).set_title("The margin narrows as $C$ rises")
plt.show()

# %%
assert np.all(np.diff(slopes) > -1e-4)
assert np.all(np.diff(slacks) < 1e-4)
assert np.allclose(matched.model.w, squared.model.w, atol=1e-4)
assert not np.allclose(same_price.model.w, squared.model.w, atol=0.1)

# %% [markdown]
# ## Exercise
#
# Write the notes' soft margin, (22)-(25), in CVXPY. It has no bias, and you will need a variable of
# your own for the slacks.


# %%
def soft_margin(X, y, C, w):
    """Return a cp.Problem in the variable w."""
    raise NotImplementedError


# %%
def check(soft_margin):
    def formulation(problem):
        w = cp.Variable(problem.X.shape[1])
        return soft_margin(problem.X, problem.y, problem.C, w), w, 0.0

    soft = testing.Problems(penalty="norm", fit_bias=False)
    testing.check_formulation(formulation, problems=soft, max_examples=20)


try:
    soft_margin(X, y, 1.0, cp.Variable(2))
except NotImplementedError:
    print("The exercise is not answered yet.")
else:
    check(soft_margin)
    print("Your answer passes.")
