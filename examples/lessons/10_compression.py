# %% [markdown]
# # How sparse can a model be, and what does that buy?
#
# The last lesson needed about $R^2$ vectors for a teacher of norm $R$. Here are two more results
# from Cotter, Shalev-Shwartz and Srebro, *Learning Optimally Sparse Support Vector Machines*.
#
# **Claim.** No method can always do with fewer than $R^2/2$ of the rows (Lemma 3.1). In return, a
# model that $k$ of its $n$ rows determine cannot overfit by much (Theorem B.1).

# %%
import math

import matplotlib.pyplot as plt
import numpy as np

import svmopt as so
from svmopt import losses, testing, theory

# %% [markdown]
# Take $d = R^2$ points at right angles to each other, all with one label, which noise sometimes
# flips. Their sum has norm $R$ and does well. A model without a bias that is built from $k$ of
# them is $0$ on the rest, and must guess there. For one label or the other, it guesses wrong at
# least half the time.

# %%
d = 16
world = theory.OrthonormalDistribution(d, hinge_loss=0.1)
sizes = np.arange(d + 1)
errors = np.array([world.expected(losses.slant, so.Model.linear(sizes[:d] < k)) for k in sizes])
floors = np.array([world.error_floor(k) for k in sizes])
print(f"With 7 of {d} vectors the error is {errors[7]:.3f}. With all, it is {errors[d]:.3f}.")

# %% [markdown]
# Now the reward. A list of $k$ rows fixes the model, and the other $n - k$ are then a fair test of
# it. There are only $n^k$ lists, so we can afford to insist that every one of those tests is
# accurate. With probability $1 - \delta$, for a loss between 0 and 1,
#
# $$L \le \hat L + \sqrt{32\hat Lt} + 8t, \qquad t = \frac{k\ln n + \ln(1/\delta)}{n}.$$
#
# Here $k$ counts steps, and not distinct vectors. We learn it from the run, so `observed=True`
# shares $\delta$ among all the values that it might have had.

# %%
counts, training, truth, bounds = [100, 300, 1000, 3000, 10_000, 30_000, 100_000], [], [], []
for n in counts:
    X, y = world.sample(n, seed=n)
    sparse = so.sparsify(so.NormConstrained(X, y, world.reference, radius=math.inf))
    training.append(theory.RandomizedClassifier(sparse.model).error(X, y))
    truth.append(world.expected(losses.slant, sparse.model))
    k = sparse.compression_size  # the steps, and one more row for the step's length
    bound = theory.compression_bound(training[-1], k=k, n=n, delta=0.05, observed=True)
    bounds.append(bound.value)
    print(f"n = {n:>7,}: at most {bound.value:.3f}", "(which says nothing)" * bound.vacuous)

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.8), layout="constrained")
left.plot(sizes, errors, "o", color="#0072B2", label="the best $k$ vectors, and a fair coin")
left.plot(sizes, floors, "--", color="#D55E00", label="the floor $(d - k)/2d$")
left.fill_between([0, d / 2], 0, 0.25, color="0.9", label=r"out of reach: $k < R^2/2$, error ≤ ¼")
left.set(xlabel="vectors $k$", ylabel="error", title="Lemma 3.1, with $R^2 = 16$")
right.axhspan(1, 20, color="0.9", label="says nothing")
right.loglog(counts, bounds, "--", color="#D55E00", label="the bound")
right.loglog(counts, truth, color="#0072B2", label="true error")
right.loglog(counts, training, "kx", label="training error")
right.set(xlabel="rows $n$", ylabel="error", ylim=(0.01, 20), title="Theorem B.1")
left.legend()
right.legend()
plt.show()

# %%
assert np.all(errors >= floors)
assert np.all(floors[sizes < d / 2] > 1 / 4)
assert np.all(np.array(truth) <= bounds)
assert bounds[0] > 1 > 0.2 > bounds[-1]

# %% [markdown]
# ## Exercise
#
# Theorem B.1 needs a rule that rebuilds the model from the list of rows alone. Write that rule for
# the steps of lesson 9, with the linear kernel: from $u = 0$, add $\eta y_ix_i$ for each row in
# turn, and project onto the ball each time. The check tests the sparsifier that it gives.


# %%
def rebuild(rows, labels, eta, radius):
    """Return u. A row may be in the list more than once."""
    raise NotImplementedError


# %%
def check(rebuild):
    def sparsifier(problem, eps):
        X, y, b, R = problem.X, problem.y, problem.teacher.bias, problem.radius
        eta = eps / (np.sum(X**2, axis=1).max() or 1)
        u, steps = np.zeros(X.shape[1]), []
        for _ in range(math.ceil(R**2 / (eta * eps)) + 1):
            short = np.where(problem.active, problem.targets - y * (X @ u + b), -np.inf)
            if short.max() <= eps:
                break
            steps.append(short.argmax())
            u = u + eta * y[steps[-1]] * X[steps[-1]]
            u *= R / max(R, np.linalg.norm(u))
        return rebuild(X[steps], y[steps], eta, R), b

    linear = testing.Problems(so.NormConstrained)
    testing.check_sparsifier(sparsifier, problems=linear, max_examples=20)


try:
    rebuild(np.eye(2), np.ones(2), 0.5, 1.0)
except NotImplementedError:
    print("The exercise is not answered yet.")
else:
    check(rebuild)
    print("Your answer passes.")
