"""One soft margin solved three ways, and then with a constraint of our own."""

from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

import svmopt as so

X, benign = load_breast_cancer(return_X_y=True)
problem = so.SoftMargin(scale(X), 1 - benign, C=0.1)

solutions = []
for method in (so.Tuned(), so.Reference(), so.Subgradient()):
    solutions.append(so.solve(problem, method))
    bounds = solutions[-1].certificate
    print(f"{type(method).__name__:<12} {bounds.lower:.8f} <= optimum <= {bounds.upper:.8f}")
lower = max(solution.certificate.lower for solution in solutions)
upper = min(solution.certificate.upper for solution in solutions)

# Suppose that a larger measurement must never make a tumour look safer.
formulation = so.formulate(problem)
monotone = so.solve(formulation.subject_to(formulation.variables["w"] >= 0))
print(f"With w >= 0 the objective rises to {monotone.objective:.8f} ({monotone.status}).")

assert all(solution.status == "optimal" for solution in solutions)
assert lower <= upper  # the three intervals share a point
assert monotone.status == "optimal"
assert monotone.model.w.min() >= 0
assert monotone.objective > upper
