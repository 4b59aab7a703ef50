# %% [markdown]
# # The SVM as a cost function, beside logistic regression
#
# Sheldon's *Notes on Support Vector Machines* stop at the heading of this comparison. At the
# optimum, each slack is as small as it may be: $s_i = \max(0, 1 - z_i)$, where $z_i = y_i\,g(x_i)$.
# So the constraints can go, which leaves
#
# $$\tfrac12\|w\|^2 + C\sum_i \ell(z_i)$$
#
# with the *hinge* loss $\ell(z) = \max(0, 1 - z)$. With $\ell(z) = \ln(1 + e^{-z})$ it is logistic
# regression. Either way, a zero gradient means $w = \sum_i \alpha_iy_ix_i$, where
# $\alpha_i = -C\ell'(z_i)$ is the *pull* of row $i$.
#
# **Claim.** Under the hinge most rows do not pull at all, and under the logistic loss all do.
# Under neither can an outlier pull harder than $C$. On separable rows, logistic regression turns
# towards the widest margin as its penalty vanishes.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np

import svmopt as so
from svmopt import plot, testing, theory

y = np.repeat([-1, 1], 30)
X = np.random.default_rng(1).normal(size=(60, 2)) + np.outer(y, [1.1, 0.5])

fits = {loss: theory.fit_cost(X, y, loss, C=1) for loss in ("hinge", "logistic")}
for loss, fit in fits.items():
    print(f"{loss}: {np.count_nonzero(fit.pulls)} of {len(y)} rows pull")

# %% [markdown]
# Now add one positive row, and carry it from its own side deep into the other. Its pull stops at
# $C$, but it pulls on a lever $x_i$ that keeps growing, so neither method is safe from it.

# %%
places = np.linspace(4, -8, 25)
moved = {
    loss: [theory.fit_cost([*X, [place, 0]], [*y, 1], loss) for place in places] for loss in fits
}
shifts = {
    loss: [np.linalg.norm(fit.model.w - fits[loss].model.w) for fit in moved[loss]] for loss in fits
}

# %% [markdown]
# On separable rows, the logistic $w$ grows without end as $C$ does. The nearest rows then have
# exponentially more pull than the rest, and they steer it. This is slow: the angle falls as
# $1/\ln C$. The hinge gets there exactly, at a finite $C$.

# %%
apart, signs = [[1, 0], [0, -2], [3, 3]], [1, -1, 1]
widest = so.solve(so.HardMargin(apart, signs, fit_bias=False)).model
prices = np.logspace(-1, 8, 19)
angles = {
    loss: [
        theory.angle(theory.fit_cost(apart, signs, loss, C=C, fit_bias=False).model, widest)
        for C in prices
    ]
    for loss in fits
}

# %%
figure, axes = plt.subplots(2, 2, figsize=(10, 8), layout="constrained")
(shapes, pulls), (outlier, limit) = axes
plot.losses("hinge", "logistic", "zero_one", ax=shapes).set_title("The losses")
for loss, colour, marker in ("hinge", "#0072B2", "o"), ("logistic", "#D55E00", "x"):
    style = {"color": colour, "marker": marker, "markersize": 4, "label": loss}
    pulls.plot(theory.heights(fits[loss].model, X, y), fits[loss].pulls, linewidth=0, **style)
    outlier.plot(places, shifts[loss], **style)
    limit.semilogx(prices, angles[loss], **style)
pulls.set(xlabel="margin $z$", ylabel=r"pull $\alpha$", title="The hinge lets go beyond $z = 1$")
outlier.set(xlabel="$x_1$ of a positive outlier", ylabel="change in $w$", title="A long lever")
limit.set(xlabel="$C$", ylabel="degrees from the widest margin", title="As the penalty vanishes")
for ax in pulls, outlier, limit:
    ax.legend()
plt.show()

# %%
assert np.isclose(fits["hinge"].objective, so.solve(so.SoftMargin(X, y, C=1)).objective)
assert np.count_nonzero(fits["hinge"].pulls) < len(y) / 2
assert np.all(fits["logistic"].pulls > 0)
assert all(0.99 < moved[loss][-1].pulls[-1] <= 1 for loss in fits)
assert angles["hinge"][-1] < 1e-6
assert angles["logistic"][-1] < angles["logistic"][6] / 3

# %% [markdown]
# ## Exercise
#
# A third loss charges the square of each slack, so that an outlier's pull has no limit. Write it as
# a convex CVXPY expression. `cp.pos` will help.


# %%
def squared_hinge(z):
    """Return the loss of each entry of the CVXPY expression z."""
    raise NotImplementedError


# %%
def check(squared_hinge):
    def formulation(problem):
        w, b = cp.Variable(problem.X.shape[1]), cp.Variable()
        z = cp.multiply(problem.y, problem.X @ w + b)
        cost = cp.sum_squares(w) / 2 + problem.C * cp.sum(squared_hinge(z))
        return cp.Problem(cp.Minimize(cost)), w, b

    soft = testing.Problems(loss="squared_hinge")
    testing.check_formulation(formulation, problems=soft, max_examples=20)


try:
    squared_hinge(cp.Variable(3))
except NotImplementedError:
    print("The exercise is not answered yet.")
else:
    check(squared_hinge)
    print("Your answer passes.")
