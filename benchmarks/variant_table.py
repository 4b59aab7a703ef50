"""Solve every loss × penalty × constraint by each method, on real sets both raw and scaled."""

from __future__ import annotations

import argparse
import math
import multiprocessing
import random
import signal
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from threadpoolctl import threadpool_limits

import svmopt as so
from benchmarks.measuring import print_table
from benchmarks.trust.cases import scaled, small_sets
from benchmarks.trust.running import Journal, Record
from svmopt import terms
from svmopt.solvers.driver import solve_quietly
from svmopt.support.arrays import dense

SETS = ["australian", "banknote_authentication", "diabetes", "fourclass", "german.numer", "splice"]
METHODS = {"Tuned": so.Tuned(), "Reference": so.Reference(), "Subgradient": so.Subgradient()}
LOSSES = {
    "hinge": terms.Hinge(),
    "squared hinge": terms.SquaredHinge(),
    "Huber hinge": terms.HuberHinge(0.5),
    "pinball": terms.Pinball(0.3),
    "logistic": terms.Logistic(),
}
PENALTIES = ["squared", "norm", "L1", "elastic net", "ball"]
CONSTRAINTS = ["none", "non-negative", "fairness", "equality"]
ROUNDING = 1e-10  # relative: what our own evaluation, in plain doubles, may be off by


class Case(NamedTuple):
    data: str
    scaling: str
    loss: str
    penalty: str
    constraint: str

    def __str__(self) -> str:
        return ", ".join(self)


class Data:
    """The ball has half the norm of the plain soft margin. Two groups are split on the feature that
    follows the labels best, and fairness leaves a tenth of that model's gap in their mean scores.
    """

    def __init__(self, X: Any, y: Any) -> None:
        self.X, self.y, plain = X, y, so.solve(so.SoftMargin(X, y)).model
        columns = dense(X)
        feature = columns[:, np.argmax(abs((y - y.mean()) @ columns) / (columns.std(0) + 1e-100))]
        group = feature > feature.mean()
        contrast = np.where(group, 1 / group.sum(), -1 / (~group).sum())
        most = float(f"{abs(contrast @ plain.decision_function(X)) / 10:.2g}")
        ball = terms.Ball(float(f"{plain.norm / 2:.2g}"))
        penalties = "squared", "norm", terms.L1(), terms.ElasticNet(0.5), ball
        constraints = (
            [],
            [terms.Bounds(lower=0)],
            [terms.ScoreConstraint(X, -most, most, contrast)],
            [terms.LinearConstraint(np.ones(X.shape[1]), 0, 0)],
        )
        self.terms = dict(zip(PENALTIES + CONSTRAINTS, penalties + constraints, strict=True))

    def problem(self, case: Case) -> so.SoftMargin:
        options = {"penalty": self.terms[case.penalty], "constraints": self.terms[case.constraint]}
        return so.SoftMargin(self.X, self.y, loss=LOSSES[case.loss], **options)


DATA: dict[tuple[str, str], Data] = {}  # filled before the processes fork


def attempt(case: Case, method: str) -> Record:
    problem, started = DATA[case[:2]].problem(case), time.process_time()
    solution = so.solve(problem, METHODS[method])
    signal.setitimer(signal.ITIMER_PROF, 0)
    certificate = solution.certificate
    record = {"why": str(solution.status), "seconds": time.process_time() - started}
    record |= {"lower": certificate.lower, "upper": certificate.upper, "gap": certificate.gap}
    record["binds"] = any(prices.any() for prices in solution.prices)
    return record | evaluated(problem, solution.model)


def evaluated(problem: so.SoftMargin, model: so.Model) -> Record:
    """The objective from each term's definition, and the largest relative violation."""
    X, w, b = problem.X, model.w, model.bias
    scores, sizes = X @ w + b, abs(X) @ abs(w) + abs(b)
    losses = terms.as_term(problem.loss).definition(cp, cp.Constant(problem.y * scores))
    penalty = terms.as_term(problem.penalty).expression(cp, cp.Constant(w))
    violations = [c.violation() / (model.norm or 1.0) for c in penalty.constraints.values()]
    for c in problem.constraints:
        if isinstance(c, terms.Bounds):
            value, size = w, abs(w)
        elif isinstance(c, terms.LinearConstraint):
            value, size = c.A @ w, abs(c.A) @ abs(w)
        else:
            value, size = c.weights @ scores, abs(c.weights) @ sizes
        violations.append((np.maximum(c.lower - value, value - c.upper) / (size + 1e-100)).max())
    objective = (penalty.value + problem.C * cp.sum(losses)).value
    return {"objective": float(objective), "violation": float(max(violations, default=0.0))}


def faults(records: dict[str, Record]) -> Iterator[str]:
    """The bounds that another method's bound, or a model's own objective, shows to be false."""
    bounded = {method: record for method, record in records.items() if "lower" in record}
    for method, record in bounded.items():
        for other, theirs in bounded.items():
            if record["lower"] > theirs["upper"]:
                yield f"{method}'s lower bound is above {other}'s upper bound"
        if math.isinf(record["upper"]):  # it makes no claim for its model
            continue
        if record["violation"] > ROUNDING:
            yield f"{method}'s model breaks a constraint"
        if record["objective"] > record["upper"] * (1 + ROUNDING):
            yield f"{method}'s model is worse than its upper bound"
        if record["objective"] < max(r["lower"] for r in bounded.values()) * (1 - ROUNDING):
            yield f"{method}'s model is better than a lower bound"


@cache
def journal_at(path: Path | None) -> Journal:
    return Journal(path)


def by_each_method(case: Case, options: Any) -> dict[str, Record]:
    journal = journal_at(options.journal)
    return {
        method: journal.result(f"{method}; {case}", partial(attempt, case, method), options.limit)
        for method in options.methods
    }


def report(results: dict[Case, dict[str, Record]], methods: list[str], limit: float) -> None:
    def row(name: str, cases: list[Case]) -> list[Any]:
        done = [sum(results[c][method]["why"] == "optimal" for c in cases) for method in methods]
        return [name, len(cases), *(f"{count / len(cases):.1%}" for count in done)]

    groups = {"all": list(results)}
    for field, case in product(Case._fields, results):
        groups.setdefault(f"{field}: {getattr(case, field)}", []).append(case)
    rows = [row(name, cases) for name, cases in groups.items()]
    # An attempt that gave no answer is counted at the limit.
    seconds = [[each[m].get("seconds", limit) for each in results.values()] for m in methods]
    rows.append(["mean seconds", "", *(f"{statistics.mean(each):.3f}" for each in seconds)])
    print_table(["Share optimal", "Problems", *methods], rows)
    failures = [
        [case, method, record["why"].splitlines()[0], f"{record.get('gap', math.inf):.1e}"]
        for case, records in results.items()
        for method, record in records.items()
        if record["why"] != "optimal"
    ]
    print_table(["Not optimal", "Method", "How", "Gap"], failures)
    fair = [records for case, records in results.items() if case.constraint == "fairness"]
    binding = sum(all(r["binds"] for r in records.values() if "binds" in r) for records in fair)
    print(f"\nFairness has a price in {binding} of {len(fair)} problems.")
    false = [f"{case}: {fault}" for case, records in results.items() for fault in faults(records)]
    print(f"False bounds: {len(false)}", *false, sep="\n")


def main(options: Any) -> None:
    for name, X, y in small_sets(options.folder, options.sets):
        DATA[name, "raw"], DATA[name, "scaled"] = Data(X, y), Data(scaled(X), y)
    if missing := set(options.sets) - {name for name, _ in DATA}:
        raise SystemExit(f"{options.folder} has no small two-class set named {min(missing)}.")
    mixes = list(product(LOSSES, PENALTIES, CONSTRAINTS))
    cases = [Case(*data, *mix) for data, mix in product(DATA, mixes)]
    for case, method in product(cases[: len(mixes) : 7], options.methods):  # load compiled code
        solve_quietly(DATA[case[:2]].problem(case), METHODS[method], time_limit=options.limit)
    if options.sample:
        count = min(options.sample, len(cases))
        cases = sorted(random.Random(options.seed).sample(cases, count), key=cases.index)
    journal_at(options.journal)  # read it before any process writes
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        results = pool.map(partial(by_each_method, options=options), cases)
        report(dict(zip(cases, results, strict=True)), options.methods, options.limit)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.bz2 and csv/NAME.csv")
    parser.add_argument("--sets", nargs="+", default=SETS, metavar="NAME")
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=METHODS)
    parser.add_argument("--sample", type=int, help="solve only this many problems, at random")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--limit", type=float, default=5, help="seconds of processor time a solve")
    parser.add_argument("--journal", type=Path, help="keep results here, and resume from them")
    parser.add_argument("--jobs", type=int, default=1, help="how many to solve at once")
    with threadpool_limits(1):
        main(parser.parse_args())
