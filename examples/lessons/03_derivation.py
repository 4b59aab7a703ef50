# %% [markdown]
# # From the widest margin to a convex problem
#
# We want the $w$ that keeps every row furthest from the boundary. Said plainly, that problem is
# not convex. Sections 3 and 4 of Sheldon, *Notes on Support Vector Machines*, rewrite it seven
# times, from equation (5) to equation (21).
#
# **Claim.** All eight forms have the same separator, but only the last two are convex.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np

import svmopt as so
from svmopt import plot, testing, theory

X = np.array([[1, 0], [2, 2], [0.5, 2.5], [0, -2], [-2, -1], [-2, 1]])
y = np.array([1, 1, 1, -1, -1, -1])

forms = theory.derivation(X, y)
for form in forms:
    print(form, end="\n\n")

# %% [markdown]
# Each form was solved afresh. Where CVXPY refused one, we asked a question that is convex, "can
# the objective reach $t$?", and bisected on $t$.
#
# Two steps need care. Multiplying by $\|w\|$ in (10) lets in $w = 0$, which allows any $d$ at all.
# Dividing by $\gamma$ in (13) needs $\gamma > 0$, which holds because the rows are separable.

# %%
careless = forms[2].cvxpy
careless.var_dict["w"].value, careless.var_dict["d"].value = np.zeros(2), 1e6
print("Do w = 0 and d = 1,000,000 satisfy (10)?", careless.constraints[0].value())

# %% [markdown]
# The last form has a meaning of its own. Of all planes that are at least $+1$ on the positive rows
# and at most $-1$ on the negative ones, it takes the flattest. A flat plane needs a long run to
# climb from $0$ to $1$, and that run, $1/\|w\|$, is the margin. To test this, try every direction.

# %%
degrees = np.arange(-30, 90, 0.01)
directions = np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
margins = (y[:, None] * X @ directions.T).min(axis=0)
best = forms[-1].model
best_angle = np.degrees(np.arctan2(best.w[1], best.w[0]))

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.8), layout="constrained")
plot.boundary(best, X, y, ax=left).set_title("The flattest plane that clears ±1")
right.plot(degrees, margins, color="#0072B2", label="margin in this direction")
right.plot(best_angle, 1 / best.norm, "o", color="#D55E00", label=r"$1/\|w\|$ from (19)-(21)")
right.axhline(0, color="grey", linewidth=0.8)
right.set(xlabel="direction of $w$, in degrees", ylabel="margin", title="No direction does better")
right.legend(loc="lower center")
plt.show()

# %%
assert [form.convex for form in forms] == [False] * 6 + [True] * 2
assert all(theory.angle(form.model, best) < 1e-4 for form in forms)
assert 0 <= 1 / best.norm - margins.max() < 1e-3
assert careless.constraints[0].value()

# %% [markdown]
# ## Exercise
#
# The notes' boundary passes through the origin. Write (19)-(21) in CVXPY with a bias $b$, so that
# it need not. Does $b$ belong in the norm?


# %%
def hard_margin(X, y, w, b):
    """Return a cp.Problem in the variables w and b. The labels y are ±1."""
    raise NotImplementedError


# %%
def check(hard_margin):
    def formulation(problem):
        w, b = cp.Variable(problem.X.shape[1]), cp.Variable()
        return hard_margin(problem.X, problem.y, w, b), w, b

    hard = testing.Problems(so.HardMargin, penalty="norm")
    testing.check_formulation(formulation, problems=hard, max_examples=20)


try:
    hard_margin(X, y, cp.Variable(2), cp.Variable())
except NotImplementedError:
    print("The exercise is not answered yet.")
else:
    check(hard_margin)
    print("Your answer passes.")
