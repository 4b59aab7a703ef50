"""Problem C.1: find its optimum, then stop early and get a model with few vectors."""

import numpy as np
from sklearn.datasets import make_moons

import svmopt as so

X, y = make_moons(1000, noise=0.3, random_state=0)
teacher = so.solve(so.SoftMargin(X, y, kernel=so.RBF(1.0))).model
problem = so.NormConstrained(X, y, teacher)

optimum = so.solve(problem)
sparse = so.sparsify(problem, eps=0.5)
print(f"The teacher has {teacher.size} vectors. The optimum of C.1 is {optimum.objective:.5f}.")
print(sparse)

# Lemma 4.1: at f ≤ ½, the sparse model's slant loss is at most the teacher's hinge loss.
hinge = np.maximum(0, 1 - problem.y * teacher.decision_function(X)).mean()
slant = np.clip(0.5 - problem.y * sparse.model.decision_function(X), 0, 1).mean()
print(f"Its slant loss is {slant:.3f}, and the teacher's hinge loss {hinge:.3f}.")

assert optimum.status == "optimal"
assert optimum.certificate.lower <= 0  # the teacher itself is feasible, with f ≤ 0
assert optimum.certificate.lower <= sparse.violation <= 0.5
assert sparse.steps <= sparse.step_bound
assert sparse.model.size < teacher.size / 5
assert slant <= hinge
