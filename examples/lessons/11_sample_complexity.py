# %% [markdown]
# # How many rows are enough?
#
# Appendices C and E of Cotter, Shalev-Shwartz and Srebro, *Learning Optimally Sparse Support
# Vector Machines*, rest on one fact. For a *smooth*, bounded loss, every model of norm at most $R$
# has a true loss within about $\sqrt{\hat LR^2/n} + R^2/n$ of its training loss $\hat L$.
#
# **Claim.** The losses that we care about have corners, but a smooth one fits between them. So the
# gap from training to truth falls as $1/\sqrt n$, and as $1/n$ when there is no noise.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np

import svmopt as so
from svmopt import losses, plot, testing, theory

# %% [markdown]
# Theorem C.1 climbs from the randomised classifier's slant loss to a smooth loss, crosses from
# truth to training there, and climbs on to the teacher's hinge. The last step costs a shift of
# $\tfrac13$, so it needs $f \le \tfrac13$. Lemma E.2 does the same from the 0/1 loss, by way of
# $\phi$.

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.8), layout="constrained")
plot.sandwich("smooth", ax=left).set_title("For Theorem C.1")
plot.sandwich("phi", ax=right).set_title("For Lemma E.2")
plt.show()

# %% [markdown]
# Lemma E.3 is about one fixed model $u$, and has all its constants: with this many rows, the
# training hinge of $u$ is rarely more than $\varepsilon$ above its true one.

# %%
rng = np.random.default_rng(0)
coin = theory.OrthonormalDistribution(1, hinge_loss=0.2)
enough = theory.hinge_sample_size(0.2, norm=1, eps=0.1, delta=0.05)
samples = [coin.sample(enough, seed=rng) for _ in range(500)]
hinges = np.array([losses.hinge(theory.heights(coin.reference, X, y)).mean() for X, y in samples])
print(f"With {enough} rows, {np.mean(hinges > 0.3):.1%} of samples are unlucky. 5% may be.")

# %% [markdown]
# Lemma E.1 joins the two. The learner takes the least training hinge in the ball
# $\|w\| \le \|u\|$. It does no worse than $u$ on the sample, and Lemma E.2 carries that over to the
# truth. These results hide their constants, so they predict slopes and never values.


# %%
def gap(world, n):
    X, y = world.sample(n, seed=rng)
    flips = np.resize([1, -1], n) * y  # (−x, −y) has the same height, and gives us two classes
    X, y = X * flips[:, None], y * flips
    learnt = theory.fit_in_ball(X, y, radius=world.reference.norm).model
    return abs(world.expected(losses.phi, learnt) - losses.phi(theory.heights(learnt, X, y)).mean())


counts, gaps, slopes = np.array([64, 256, 1024]), {}, {}
for L in 0, 0.4:
    world = theory.OrthonormalDistribution(14, L, frequencies=0.5 ** np.arange(14))
    gaps[L] = np.array([np.mean([gap(world, n) for _ in range(40)]) for n in counts])
    slopes[L] = np.polyfit(np.log(counts), np.log(gaps[L]), 1)[0]
    rows = [theory.learner_sample_rate(L, norm=4, eps=eps, delta=0.05) for eps in (0.01, 0.001)]
    print(f"L = {L}: a tenth of the gap takes {rows[1] / rows[0]:.0f} times the rows, by the rate.")

# %%
figure, ax = plt.subplots(layout="constrained")
for L, power, style, colour in (0.4, -0.5, "^--", "#D55E00"), (0, -1.0, "o-", "#0072B2"):
    line = counts**power * np.exp(np.mean(np.log(gaps[L] / counts**power)))
    ax.loglog(counts, gaps[L], style[0], color=colour, label=f"$L = {L}$: slope {slopes[L]:.2f}")
    ax.loglog(counts, line, style[1:], color=colour, label=f"the rate's slope, {power:g}")
ax.set_xticks(counts, labels=counts)
ax.set_ylim(1e-3, 1e-1)
ax.minorticks_off()
ax.set(xlabel="rows $n$", ylabel=r"mean gap in the $\phi$ loss", title="Noise halves the slope")
ax.legend()
plt.show()

# %%
z = np.linspace(-2, 2, 4001)
assert np.all(losses.slant(z) <= losses.smooth(z))
assert np.all(losses.smooth(z - 1 / 3) <= losses.hinge(z) + 1e-12)
assert np.all((losses.zero_one(z) <= losses.phi(z)) & (losses.phi(z) <= losses.hinge(z)))
assert np.mean(hinges > 0.3) <= 0.05
assert abs(slopes[0] + 1) < 0.2
assert abs(slopes[0.4] + 0.5) < 0.2

# %% [markdown]
# ## Exercise
#
# Write Lemma E.1's learner in CVXPY. The check sets the radius to the norm of a soft margin's
# answer. Why must the two problems then have the same minimiser?


# %%
def least_hinge(X, y, radius, w):
    """Return a cp.Problem in the variable w. There is no bias."""
    raise NotImplementedError


# %%
def check(least_hinge):
    def formulation(problem):
        w, radius = cp.Variable(problem.X.shape[1]), so.solve(problem, tol=1e-10).model.norm
        return least_hinge(problem.X, problem.y, radius, w), w, 0.0

    soft = testing.Problems(fit_bias=False, data="gaussian")
    testing.check_formulation(formulation, problems=soft, tol=1e-3, max_examples=20)


try:
    least_hinge(np.eye(2), np.ones(2), 1.0, cp.Variable(2))
except NotImplementedError:
    print("The exercise is not answered yet.")
else:
    check(least_hinge)
    print("Your answer passes.")
