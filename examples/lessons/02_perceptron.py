# %% [markdown]
# # The perceptron, and why the margin matters
#
# A *separator* gives every row a positive height $y_i\langle w, x_i\rangle$. Its *margin* is the
# least distance from a row to its boundary. Rosenblatt's perceptron finds a separator in the
# simplest way: start at $w = 0$, and whenever a row is wrong, add $y_ix_i$ to $w$. That is a
# gradient step on the row's $-y_i\langle w, x_i\rangle$.
#
# **Claim.** If the widest margin is $m$ and the longest row has length $r$, the perceptron makes
# at most $r^2/m^2$ mistakes. Yet the separator at which it stops may have a far thinner margin.
#
# This is section 2 of Sheldon, *Notes on Support Vector Machines*.

# %%
import matplotlib.pyplot as plt
import numpy as np

import svmopt as so
from svmopt import plot, testing, theory

X = np.random.default_rng(4).uniform(-1, 1, size=(40, 2))
X = X[np.abs(X @ [0.6, 0.8]) > 0.15]
y = np.where(X @ [0.6, 0.8] > 0, 1, -1)

run = theory.perceptron(X, y)
print(run)

# %% [markdown]
# Why? Let $u$ be the unit vector with the widest margin. A mistake adds at least $m$ to
# $\langle w, u\rangle$. It adds at most $r^2$ to $\|w\|^2$, because the cross term
# $2y_i\langle w, x_i\rangle$ is not positive on a wrong row. After $t$ mistakes,
#
# $$tm \le \langle w, u\rangle \le \|w\| \le r\sqrt{t},$$
#
# and $t$ cannot stay under a multiple of $\sqrt{t}$ for ever.

# %%
widest = so.solve(so.HardMargin(X, y, fit_bias=False)).model
m, r = run.widest_margin, np.linalg.norm(X, axis=1).max()
mistakes = np.arange(1, run.mistakes + 1)
progress = run.path @ widest.w / widest.norm
lengths = np.linalg.norm(run.path, axis=1)

# %%
figure, axes = plt.subplots(1, 3, figsize=(13, 4.8), layout="constrained")
for ax, model, name in zip(axes, (run.model, widest), ("Perceptron", "Widest"), strict=False):
    # Rescaled so that the dashed lines touch the nearest row.
    tube = so.Model.linear(model.w / theory.heights(model, X, y).min())
    plot.boundary(tube, X, y, ax=ax).set_title(f"{name}: margin {theory.margin(model, X, y):.3f}")

t = np.geomspace(1, 2 * float(run.bound))
axes[2].loglog(t, r * np.sqrt(t), "--", color="#D55E00", label=r"ceiling $r\sqrt{t}$")
axes[2].plot(t, m * t, color="#0072B2", label="floor $tm$")
axes[2].plot(mistakes, lengths, "ko", label=r"$\|w\|$ in this run")
axes[2].set(xlabel="mistakes $t$", ylabel="length", title="No room is left at $t = r^2/m^2$")
axes[2].legend()
plt.show()

# %%
assert np.all(mistakes * m <= progress + 1e-9)
assert np.all(lengths <= r * np.sqrt(mistakes))
assert run.mistakes <= run.bound
assert 0 < theory.margin(run.model, X, y) < m / 2

# %% [markdown]
# A new row that falls a little way from an old one is safe if the margin is wide. So we ask for
# the widest, and the next lesson turns that wish into a problem that a computer can solve.

# %% [markdown]
# ## Exercise
#
# Compute the margin of any $w$. The check uses your function to choose among several separators,
# and tests whether the one that it prefers is the widest.


# %%
def margin(w, X, y):
    """Return the least signed distance from a row to the boundary of w."""
    raise NotImplementedError


# %%
def check(margin):
    def solver(problem):
        X, y, best = problem.X, problem.y, so.solve(problem).model.w
        rivals = [3 * (best + step) for step in np.eye(len(best)) * np.linalg.norm(best) / 10]
        w = max([*rivals, best / 3], key=lambda w: margin(w, X, y))
        return w / (margin(w, X, y) * np.linalg.norm(w)), 0.0

    hard = testing.Problems(so.HardMargin, fit_bias=False)
    testing.check_solver(
        solver, problems=hard, properties=["feasibility", "optimality"], max_examples=20
    )


try:
    margin(widest.w, X, y)
except NotImplementedError:
    print("The exercise is not answered yet.")
else:
    check(margin)
    print("Your answer passes.")
