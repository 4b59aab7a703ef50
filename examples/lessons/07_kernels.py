# %% [markdown]
# # Kernels: a plane in a space that we never visit
#
# No line separates a disc from the ring around it. Map each row to features $\Phi(x)$, though, and
# a plane may. The dual meets the rows only in inner products, so all that it needs is the
# *kernel* $K(x, x') = \langle\Phi(x), \Phi(x')\rangle$. The model is then
#
# $$g(x) = \sum_i \alpha_iy_iK(x_i, x) + b.$$
#
# **Claim.** The kernel $\langle x, x'\rangle^2$ gives the very same function as a linear SVM on
# $\Phi(x) = (x_1^2,\ x_2^2,\ \sqrt2\,x_1x_2)$.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_circles

import svmopt as so
from svmopt import plot, testing

X, y = make_circles(60, noise=0.07, factor=0.45, random_state=0)


def features(X):
    return np.column_stack([X[:, 0] ** 2, X[:, 1] ** 2, np.sqrt(2) * X[:, 0] * X[:, 1]])


explicit = so.solve(so.HardMargin(features(X), y), tol=1e-10)
implicit = so.solve(so.HardMargin(X, y, kernel=so.Polynomial(2, gamma=1, coef0=0)), tol=1e-10)
print(f"With the features: {explicit.objective:.6f}. With the kernel: {implicit.objective:.6f}.")

# %% [markdown]
# The RBF kernel has infinitely many features, so there we have no choice. Its price is that a
# prediction costs one kernel value for each support vector. Lesson 9 is about cutting that.

# %%
rbf = so.solve(so.HardMargin(X, y, kernel=so.RBF(4)))
print(rbf.problem.statement)
print(f"Support vectors: {len(implicit.support)} polynomial, {len(rbf.support)} RBF.")

# %%
figure, axes = plt.subplots(1, 3, figsize=(13, 4.8), layout="constrained")
plot.boundary(so.solve(so.HardMargin(X**2, y)), ax=axes[0])
axes[0].set(xlabel="$x_1^2$", ylabel="$x_2^2$", title="Two of the features: a line will do")
plot.boundary(implicit, ax=axes[1]).set_title(r"$K = \langle x, x'\rangle^2$")
plot.boundary(rbf, ax=axes[2]).set_title(r"$K = \exp(-4\|x - x'\|^2)$")
plt.show()

# %%
new = np.random.default_rng(0).normal(size=(100, 2))
assert np.allclose(features(X) @ features(new).T, (X @ new.T) ** 2)
assert np.allclose(
    implicit.model.decision_function(new),
    explicit.model.decision_function(features(new)),
    atol=1e-3,
)

# %% [markdown]
# ## Exercise
#
# Write out the features of $K(x, x') = (\gamma\langle x, x'\rangle + c)^2$, for rows of any length.
# The check trains a linear SVM on them, and tests the result as a kernel SVM.


# %%
def quadratic_features(X, gamma, c):
    """Return a matrix with one row Φ(x) for each row x of X."""
    raise NotImplementedError


# %%
def check(quadratic_features):
    def solver(problem):
        X, y, kernel = problem.X, problem.y, problem.kernel
        mapped = quadratic_features(X, kernel.gamma, kernel.coef0)
        linear = so.solve(so.SoftMargin(mapped, y, C=problem.C), tol=1e-9)
        return so.Model(kernel, X, linear.dual * y, linear.model.bias)

    rng = np.random.default_rng(0)
    problems = [
        so.SoftMargin(rng.normal(size=(8, d)), [-1, 1] * 4, kernel=so.Polynomial(2, gamma, c))
        for d in (1, 2, 3)
        for gamma, c in [(1, 0), (0.5, 2)]
    ]
    testing.check_solver(solver, problems=problems, properties="optimality")


try:
    quadratic_features(X, 1.0, 1.0)
except NotImplementedError:
    print("The exercise is not answered yet.")
else:
    check(quadratic_features)
    print("Your answer passes.")
