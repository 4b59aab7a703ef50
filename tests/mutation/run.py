"""`make mutants`: fail on a surviving mutant that survivors.toml does not list, and the reverse."""

import argparse
import importlib
import os
import pkgutil
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from tests.mutation.forking import KILLED, SURVIVED, TIMED_OUT, Bench
from tests.mutation.mutants import mutants_of

LISTED = Path(__file__).with_name("survivors.toml")
LAST_SURVIVORS = Path("build/mutants.txt")

# Each group of modules, and the tests that must kill its mutants.
VERIFIER = ("verification", "exact_kernel")
TESTS = {
    "checker": ["tests/certificate"],
    "verifier": ["tests/certificate/test_verification.py"],
    "formulations": ["tests/formulations"],
}
# Parts of the names of tests that take too long to run on every mutant.
TOO_SLOW = ("long_sums", "along_a_row", "ordinary_data", "never_flatter", "without_its_dual")
TOO_SLOW += ("any_one_digit", "loads_no_solver", "test_the_file", "checksum")


def modules_of(group):
    package = importlib.import_module(
        "svmopt.formulations" if group == "formulations" else "svmopt.certificate"
    )
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    own = [name for name in names if (name in VERIFIER) == (group == "verifier")]
    modules = [importlib.import_module(f"{package.__name__}.{name}") for name in own]
    return modules if group == "verifier" else [*modules, package]


def read_listed(text):
    """The class of each mutant that may survive."""
    entries = [(kind, entry) for kind, entries in tomllib.loads(text).items() for entry in entries]
    if not all(entry.get("reason") for _, entry in entries):
        raise ValueError("Every entry needs a reason.")
    return {name: kind for kind, entry in entries for name in entry["mutants"]}


def complaints(fates, listed):
    survivors = [name for name, fate in fates.items() if fate == SURVIVED]
    unlisted = [f"survives, and is not listed: {name}" for name in survivors if name not in listed]
    stale = [f"is listed, but is dead or gone: {name}" for name in listed if name not in survivors]
    return unlisted + stale


def judge_group(group, wanted):
    fates = {}

    def work(bench):
        for module, tree in bench.trees.items():
            for mutant in list(mutants_of(tree, module.__name__.rpartition(".")[2])):
                if wanted(mutant.name):
                    fates[mutant.name] = bench.judge(module, mutant)

    options = ["-qq", "-s", "--assert=plain", "-p", "no:cacheprovider", "-p", "no:logging"]
    options += ["-p", "no:unraisableexception", "-k", f"not ({' or '.join(TOO_SLOW)})"]
    if pytest.main([*TESTS[group], *options], [Bench(modules_of(group), work)]):
        sys.exit("The tests must pass before any mutation.")
    return fates


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", help="only these mutants, such as lower._hard")
    parser.add_argument("--again", action="store_true", help="only those that last survived")
    arguments = parser.parse_args()
    prefixes = tuple(arguments.prefixes) or ("",)
    last = (
        LAST_SURVIVORS.read_text(encoding="utf-8").splitlines() if LAST_SURVIVORS.exists() else []
    )

    def wanted(name):
        return name.startswith(prefixes) and (name in last or not arguments.again)

    listed = {
        n: kind for n, kind in read_listed(LISTED.read_text(encoding="utf-8")).items() if wanted(n)
    }
    fates, start = {}, time.monotonic()
    for group in TESTS:
        names = [module.__name__.rpartition(".")[2] for module in modules_of(group)]
        if any(n.startswith(p) or p.startswith(n) for n in names for p in prefixes):
            fates |= (found := judge_group(group, wanted))
            counts = Counter(
                listed.get(name, "unlisted") if fate == SURVIVED else fate
                for name, fate in found.items()
            )
            order = sorted(counts, key=lambda kind: (kind not in (KILLED, TIMED_OUT), kind))
            print(
                f"\n{group}: {len(found)} mutants", *(f"{counts[k]} {k}" for k in order), sep=", "
            )
    survivors = [name for name in last if not wanted(name)]
    survivors += [name for name, fate in fates.items() if fate == SURVIVED]
    LAST_SURVIVORS.parent.mkdir(exist_ok=True)
    LAST_SURVIVORS.write_text("".join(f"{name}\n" for name in survivors), encoding="utf-8")
    print(f"{time.monotonic() - start:.0f} s, {sum(os.times()[:4]):.0f} s of processor time")
    sys.exit("\n".join(complaints(fates, listed)) or 0)


if __name__ == "__main__":
    main()
