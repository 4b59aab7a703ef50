"""What it costs to score young and older applicants alike, and the price that foretells it.

    python examples/fairness.py german.numer

The file is the Statlog German credit data (Hofmann; UCI), from the LIBSVM data collection. The
label +1 is a bad risk. Its tenth column matches the age in the documented original, german.data.
"""

import sys

import numpy as np

import svmopt as so
from svmopt import terms

if len(sys.argv) != 2:
    sys.exit(__doc__)
X, y = so.read(sys.argv[1])
young = X.toarray()[:, 9] <= 25
X = np.delete(X.toarray(), 9, axis=1)  # the model never sees the age, but other columns reveal it
X /= X.std(axis=0)

# For a linear model, the difference of two groups' mean scores is this vector times w.
apart = X[young].mean(axis=0) - X[~young].mean(axis=0)


def solved(gap):
    fair = terms.LinearConstraint(apart, lower=-gap, upper=gap)
    problem = so.SoftMargin(X, y, C=0.1, loss=terms.Logistic(), constraints=[fair])
    return so.solve(problem, tol=1e-9)


free = solved(np.inf)
natural = abs(apart @ free.model.w)
print(f"Without a limit the mean scores are {natural:.4f} apart, at {free.objective:.4f}.")
print("   gap  objective   price  solved again  refused: young  older")
STEP, rows = 1e-3, []
for gap in natural * np.array([0.75, 0.5, 0.25, 0.05]):
    solution = solved(gap)
    price = abs(solution.prices[0][0])  # what the optimum gains for each unit of a wider gap
    slope = (solved(gap - STEP).objective - solved(gap + STEP).objective) / (2 * STEP)
    refused = solution.model.predict(X) > 0
    print(
        f"{gap:6.4f} {solution.objective:10.4f} {price:7.4f} {slope:13.4f}"
        f" {refused[young].mean():15.1%} {refused[~young].mean():6.1%}"
    )
    rows.append((solution, gap, price, slope))

assert all(solution.status == "optimal" for solution, *_ in rows)
assert all(abs(apart @ solution.model.w) <= gap + 1e-12 for solution, gap, *_ in rows)
assert all(abs(price - slope) <= 1e-3 * price for *_, price, slope in rows)
