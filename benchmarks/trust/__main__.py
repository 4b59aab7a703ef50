"""Count, for each solver, the problems solved to 1e-6, honest failures and false claims."""

from __future__ import annotations

import argparse
from collections import Counter
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

import svmopt as so
from benchmarks.measuring import print_table
from benchmarks.trust import judging
from benchmarks.trust.cases import Case, cases
from benchmarks.trust.running import Journal, Record, attempt
from benchmarks.trust.solvers import FAILURE, SOLVERS, takes_part

JUDGE_FACTOR = 3  # the judge has this many times a contestant's limit
MOST_PROVED = 1500  # rows, or for the linear kernel the lesser of rows and features


def truth_of(case: Case, journal: Journal, limit: float, *, penalised: bool) -> Record:
    """A proof where there is one in time, and otherwise the checker's bounds."""
    limit, name = JUDGE_FACTOR * limit, f"{'penalised ' * penalised}{case.name}"
    if (min(case.X.shape) if case.gamma is None else len(case.y)) <= MOST_PROVED:
        prove = partial(judging.proved, case, penalised_intercept=penalised)
        if (truth := journal.result(f"proof; {name}", prove, limit))["claim"] != FAILURE:
            return truth
    certify = partial(judging.certified, case, limit / 2, penalised_intercept=penalised)
    return journal.result(f"bounds; {name}", certify, limit) | {"proved": False}


def warm_up(everything: list[Case]) -> None:
    """Compile every inner loop before the processes fork."""
    for case in {case.X.shape: case for case in everything}.values():
        for kernel in (so.Linear(), so.RBF(case.gamma or 1.0)):
            so.solve(so.SoftMargin(case.X, case.y, kernel=kernel))


def main(folder: Path, limit: float, journal: Journal) -> None:
    everything = list(cases(folder))
    warm_up(everything)
    counts, unsolved, unproved = {solver: Counter[str]() for solver in SOLVERS}, [], 0
    for case in everything:
        truth = truth_of(case, journal, limit, penalised=False)
        unproved += not truth.get("proved", True)
        resolvable = judging.is_resolvable(case, truth)
        for solver in (solver for solver in SOLVERS if takes_part(solver, case)):
            own = truth_of(case, journal, limit, penalised=True) if solver == "LinearSVC" else truth
            record = journal.result(f"{solver}; {case.name}", partial(attempt, solver, case), limit)
            verdict, error = judging.verdict(record, own)
            counts[solver].update(["all", verdict])
            counts[solver]["far"] += verdict == judging.FALSE and error > judging.FAR
            counts[solver]["late"] += record.get("why") == "out of time"
            counts[solver]["resolvable"] += resolvable
            counts[solver]["resolved"] += resolvable and verdict == judging.SOLVED
            if solver == "svmopt" and verdict != judging.SOLVED:
                mass = f"{truth.get('mass', 0):.0e}"
                why = record.get("why", "stalled")
                unsolved.append([case.name, verdict, why, mass, "yes" if resolvable else "no"])
    header = ["Solver", "Problems", "Solved", "Honest failures (out of time)"]
    print_table(
        [*header, "False claims (off by over 1e-3)", "Undecided", "Solved, of the resolvable"],
        (
            [
                solver,
                count["all"],
                count[judging.SOLVED],
                f"{count[judging.HONEST]} ({count['late']})",
                f"{count[judging.FALSE]} ({count['far']})",
                count[judging.UNDECIDED],
                f"{count['resolved']} of {count['resolvable']}",
            ]
            for solver, count in counts.items()
        ),
    )
    print_table(["Not solved by svmopt", "Verdict", "How", "Σα at least", "Resolvable"], unsolved)
    print(f"\n{len(everything) - unproved} of {len(everything)} problems were judged by a proof.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.bz2 and csv/NAME.csv")
    parser.add_argument("--limit", type=float, default=10, help="seconds of processor time")
    parser.add_argument("--journal", type=Path, help="keep results here, and resume from them")
    options = parser.parse_args()
    with threadpool_limits(1):
        main(options.folder, options.limit, Journal(options.journal))
