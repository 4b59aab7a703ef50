"""Choose features along an L1 path, with a certificate for each one that is left out."""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import svmopt as so
from svmopt import terms

data = load_breast_cancer()
X, X_test, y, y_test = train_test_split(data.data, data.target, random_state=0)
X, X_test = ((rows - X.mean(axis=0)) / X.std(axis=0) for rows in (X, X_test))

Cs = [0.005, 0.01, 0.02, 0.05, 0.1, 0.3]
problem = so.SoftMargin(X, y, loss=terms.Logistic(), penalty=terms.L1())
path = so.solve_path(problem, Cs, tol=1e-9)

print("    C  used  provably 0  test error  new")
before = set()
for C, solution in zip(Cs, path, strict=True):
    used, zeros = set(np.flatnonzero(solution.model.w)), solution.certificate.zeros
    error = np.mean(solution.model.predict(X_test) != y_test)
    new = ", ".join(data.feature_names[sorted(used - before)])
    print(f"{C:5g} {len(used):5} {len(zeros):11} {error:11.1%}  {new}")
    before = used
    assert not used & set(zeros)

assert all(solution.status == "optimal" for solution in path)
assert len(path[0].certificate.zeros) == 30  # at so small a C, no feature pays for itself
assert len(used) + len(zeros) == 30  # at the last, every feature that it leaves out is ruled out
assert error < 0.05
