# %% [markdown]
# # Few support vectors: problems C.1 and D.1
#
# On noisy data, a kernel SVM keeps a fixed share of its rows as support vectors. Cotter,
# Shalev-Shwartz and Srebro, in *Learning Optimally Sparse Support Vector Machines*, train it
# anyway, as a *teacher* $w$. Then they look for a sparse $u$ that nearly matches its heights, up
# to 1, on the rows that it gets right. Call the worst shortfall $f(u)$.
#
# **Claim.** Subgradient steps from $u = 0$ reach $f \le \tfrac12$ within $4\|w\|^2$ steps, however
# many rows there are, and each adds at most one vector. A classifier that tosses a coin near its
# boundary then errs no more than the teacher's mean hinge loss.

# %%
import math

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons

import svmopt as so
from svmopt import losses, plot, testing, theory

X, y = make_moons(400, noise=0.3, random_state=0)
teacher = so.solve(so.SoftMargin(X, y, kernel=so.RBF(1))).model

c1 = so.NormConstrained(X, y, teacher)
print(c1.statement)

# %% [markdown]
# Take a row that falls short by more than $\varepsilon$, add $\varepsilon y_i\Phi(x_i)$ to $u$,
# and project onto the ball. The teacher does not fall short there, so the step cuts
# $\|u - w\|^2$ by $\varepsilon^2$, as long as $K(x, x) \le 1$. That can happen only
# $\|w\|^2/\varepsilon^2$ times. It is the perceptron's argument again.

# %%
sparse = so.sparsify(c1, eps=0.5)
print(f"The teacher has {teacher.size} vectors.", sparse, sep="\n")

# %% [markdown]
# Answer $+1$ with probability $g(x) + \tfrac12$, clipped to $[0, 1]$. The chance of a mistake at
# height $z$ is then the *slant* loss, $\tfrac12 - z$ clipped likewise. Row by row, the slant loss
# half a unit below the teacher is at most the teacher's hinge loss. That is the paper's Lemma 4.1.

# %%
rule = theory.RandomizedClassifier(sparse.model)
error, hinge = rule.error(X, y), losses.hinge(theory.heights(teacher, X, y)).mean()
tossed = np.mean([rule.predict(X, seed=seed) != y for seed in range(100)])
print(f"Error {error:.3f} in theory and {tossed:.3f} in trials; teacher's hinge {hinge:.3f}.")

# %% [markdown]
# C.1 keeps the teacher's bias. D.1 frees it, and the best bias leaves the worst positive row and
# the worst negative row equally short. So each step takes that *pair*. The paper prints D.1
# without the ball, and then it has no minimum: multiples of the teacher do better and better.

# %%
d1 = so.BiasOptimized(X, y, teacher)
paired = so.sparsify(d1, eps=0.5)
shortfall = d1.targets - theory.heights(paired.model, X, y)
worst = [shortfall[d1.active & (d1.y == side)].max() for side in (-1, 1)]
print(paired)

try:
    so.solve(so.BiasOptimized(X, y, teacher, radius=math.inf))
except so.Unbounded as refusal:
    print(refusal)

# %%
plot.imitation(c1, sparse.model)
plt.show()

# %%
assert sparse.model.size <= sparse.steps <= 4 * teacher.norm**2
assert sparse.model.size < teacher.size / 4
assert error <= hinge
assert abs(tossed - error) < 0.01
assert np.isclose(worst[0], worst[1])
assert paired.violation <= 0.5
assert so.solve(d1).certificate.lower <= so.solve(c1).certificate.upper

# %% [markdown]
# ## Exercise
#
# Finish D.1's method. Before any bias, the worst positive row falls short by $V_+$ and the worst
# negative row by $V_-$. Find the bias $\beta$ that makes the larger shortfall least. This is the
# paper's equation (D.2).


# %%
def best_bias(worst_positive, worst_negative):
    """Return β."""
    raise NotImplementedError


# %%
def check(best_bias):
    def solver(problem):
        u = so.solve(problem).model
        short = problem.targets - problem.y * (u.decision_function(problem.X) - u.bias)
        worst = [short[problem.active & (problem.y == side)].max() for side in (1, -1)]
        return so.Model(u.kernel, u.centers, u.coef, best_bias(*worst))

    free = testing.Problems(so.BiasOptimized)
    testing.check_solver(solver, problems=free, properties="optimality", max_examples=20)


try:
    best_bias(1.0, 0.5)
except NotImplementedError:
    print("The exercise is not answered yet.")
else:
    check(best_bias)
    print("Your answer passes.")
