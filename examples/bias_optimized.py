"""Problem D.1: a free bias can only help, and without its ball the problem has no minimum."""

import math

from sklearn.datasets import make_moons

import svmopt as so

X, y = make_moons((600, 150), noise=0.3, random_state=0)
teacher = so.solve(so.SoftMargin(X, y, kernel=so.RBF(1.0))).model
problem = so.BiasOptimized(X, y, teacher)

free, kept = so.solve(problem), so.solve(so.NormConstrained(X, y, teacher))
print(f"The optimum is {free.objective:.5f} with a free bias, {kept.objective:.5f} without.")

sparse = so.sparsify(problem, eps=0.5)
print(sparse)

# Equation (D.2): the best bias makes the worst violation the same in both classes.
violations = problem.targets - problem.y * sparse.model.decision_function(X)
worst = [violations[problem.active & (problem.y == sign)].max() for sign in (-1, 1)]

ray = None
try:
    so.solve(so.BiasOptimized(X, y, teacher, radius=math.inf))  # as the paper prints it
except so.Unbounded as error:
    print(error)
    ray = error.ray

assert free.status == kept.status == "optimal"
assert free.certificate.lower <= kept.certificate.upper
assert sparse.violation <= 0.5
assert sparse.model.size <= min(sparse.vector_bound, teacher.size / 4)
assert math.isclose(*worst, abs_tol=1e-9)
assert (problem.y * ray.decision_function(X))[problem.active].min() > 0  # it lowers every violation
