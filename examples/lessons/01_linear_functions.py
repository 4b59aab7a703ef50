# %% [markdown]
# # A linear function is a tilted plane
#
# Read $g(x) = \langle w, x\rangle + b$ as the height of the land above the point $x$ of a map.
#
# **Claim.** Its contours are parallel lines, at right angles to $w$. The land is steepest along
# $w$, where its slope is $\|w\|$. So a point at height $g(x)$ is $|g(x)|/\|w\|$ from the shore,
# which is the contour $g = 0$.
#
# This is section 1 of Sheldon, *Notes on Support Vector Machines*.

# %%
import matplotlib.pyplot as plt
import numpy as np

import svmopt as so
from svmopt import plot, testing, theory

g = so.Model.linear([3, 4])

# %% [markdown]
# Solving $w_1x_1 + w_2x_2 = c$ gives $x_2 = c/w_2 - (w_1/w_2)\,x_1$. The level $c$ shifts this
# line, and never turns it. If $w_2 = 0$ the line is upright, so we name it by a point and a
# direction.

# %%
lines = {level: theory.contour(g, level) for level in (-5, 0, 5)}
for level, line in lines.items():
    print(f"g = {level:2}: through {line.point}, along {line.along[0]}")

# %% [markdown]
# Slope is rise over run. Walking from $0$ to the point $w$, the run is $\|w\|$ and the rise is
# $\langle w, w\rangle$, so the slope is $\|w\|$. Try a step of length 1 in every other direction.

# %%
turns = np.radians(np.arange(0, 360, 0.01))
steps = np.column_stack([np.cos(turns), np.sin(turns)])
rises = g.decision_function(steps)
print(f"The steepest step is {steps[rises.argmax()].round(3)}, and it rises {rises.max():.3f}.")

# %% [markdown]
# A classifier wants its positive rows on land and its negative rows under water. With labels
# $y_i = \pm 1$, one number covers both cases: the *height* $y_i\,g(x_i)$ should be positive.
# Dividing it by the slope gives the row's distance from the shore.

# %%
X = np.array([[1, 2], [2, -0.5], [-1, 1.5], [-2, -1], [0.5, -2]])
y = np.array([1, 1, 1, -1, -1])
heights, distances = theory.heights(g, X, y), theory.distances(g, X, y)
print("heights  ", heights)
print("distances", distances)

# %%
figure = plt.figure(figsize=(10, 5), layout="constrained")
plot.plane(g, X, y, ax=figure.add_subplot(121, projection="3d")).set_title("The land")
plot.contours(g, X, y, ax=figure.add_subplot(122)).set_title("Its map")
plt.show()

# %%
assert all(np.allclose(line.along @ g.w, 0) for line in lines.values())
assert np.isclose(rises.max(), theory.slope(g))

shore = lines[0].point + np.linspace(-5, 5, 10_001)[:, None] * lines[0].along
assert np.allclose([np.linalg.norm(shore - x, axis=1).min() for x in X], distances)

# %% [markdown]
# ## Exercise
#
# Find the flattest plane that is $+1$ at the point $p$ and $-1$ at the point $q$. The check gives
# you the nearest points of two classes, because your plane is then their SVM.


# %%
def flattest(p, q):
    """Return w and b."""
    raise NotImplementedError


# %%
def check(flattest):
    def solver(problem):
        alpha = so.solve(problem, tol=1e-10).dual  # lesson 6 explains these weights
        p, q = (np.average(problem.X, 0, alpha * (problem.y == side)) for side in (1, -1))
        return flattest(p, q)

    hard = testing.Problems(so.HardMargin)
    testing.check_solver(
        solver, problems=hard, properties=["feasibility", "optimality"], max_examples=20
    )


try:
    flattest(X[0], X[-1])
except NotImplementedError:
    print("The exercise is not answered yet.")
else:
    check(flattest)
    print("Your answer passes.")
