"""The widest street between two kinds of iris, and a proof that two others have none."""

import numpy as np
from sklearn.datasets import load_iris

import svmopt as so

X, y = load_iris(return_X_y=True)

# Setosa and versicolor lie apart. With penalty="norm" the objective is ‖w‖, one over the margin.
problem = so.HardMargin(X[y < 2], y[y < 2], penalty="norm")
solution = so.solve(problem)
reference = so.solve(problem, so.Reference())
lower, upper = solution.certificate.lower, solution.certificate.upper
print(solution)
print(f"The widest margin is {1 / upper:.5f} cm.")

# Versicolor and virginica overlap. The witness is a point in both of their convex hulls.
witness = np.zeros(100)
try:
    so.solve(so.HardMargin(X[y > 0], y[y > 0]))
except so.NotSeparable as error:
    print(error)
    witness = np.array(error.witness, dtype=float)
versicolor = 2 * witness[:50] @ X[y == 1]
virginica = 2 * witness[50:] @ X[y == 2]
print("A blend of either kind can measure", versicolor.round(3))

assert solution.status == reference.status == "optimal"
assert max(lower, reference.certificate.lower) <= min(upper, reference.certificate.upper)
assert (problem.y * solution.model.decision_function(problem.X)).min() >= 1 - 1e-9
assert np.allclose([witness[:50].sum(), witness[50:].sum()], 0.5)
assert np.allclose(versicolor, virginica)
