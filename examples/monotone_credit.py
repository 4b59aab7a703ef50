"""A credit model whose risk can only move the way that a lender can defend.

    python examples/monotone_credit.py german.numer

The file is the Statlog German credit data (Hofmann; UCI), from the LIBSVM data collection. The
label +1 is a bad risk. Its columns have no names. Those below were found by matching its first rows
with those of the documented original, german.data. That has the history from 0, "all paid back",
to 4, "critical account". Other code tables order it otherwise, so take the rule as an illustration.
"""

import sys

import numpy as np

import svmopt as so
from svmopt import terms

if len(sys.argv) != 2:
    sys.exit(__doc__)
X, y = so.read(sys.argv[1])
X = X.toarray() / X.toarray().std(axis=0)  # a positive factor keeps the sign of each weight
train, test = slice(0, 700), slice(700, None)

# The rule: more of any of these must never make an applicant look safer.
RISKS = {"duration": 1, "bad history": 2, "amount": 3, "existing credits": 11, "dependants": 12}
rule = terms.Bounds(lower=dict.fromkeys(RISKS.values(), 0))

settings = {"C": 0.1, "loss": terms.Logistic()}
free = so.solve(so.SoftMargin(X[train], y[train], **settings))
monotone = so.solve(so.SoftMargin(X[train], y[train], constraints=[rule], **settings))

(prices,) = monotone.prices
print(f"{'':<17}{'free':>9}{'monotone':>9}{'price':>9}")
for name, k in RISKS.items():
    print(f"{name:<17}{free.model.w[k]:9.4f}{monotone.model.w[k]:9.4f}{prices[k]:9.4f}")
print(f"{'objective':<17}{free.objective:9.4f}{monotone.objective:9.4f}")
errors = [np.mean(each.model.predict(X[test]) != y[test]) for each in (free, monotone)]
print(f"{'test error':<17}{errors[0]:9.1%}{errors[1]:9.1%}")

assert free.status == monotone.status == "optimal"
assert monotone.certificate.upper >= free.certificate.lower  # a rule never lowers the optimum
for k in RISKS.values():
    assert monotone.model.w[k] >= 0
    assert monotone.model.w[k] * prices[k] < 1e-6  # only a bound that binds has a price
