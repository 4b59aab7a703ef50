"""The mutation tester makes the mutants that it names, and holds survivors against the list."""

import ast

import pytest

from tests.mutation.forking import KILLED, SURVIVED, TIMED_OUT
from tests.mutation.mutants import mutants_of
from tests.mutation.run import LISTED, complaints, read_listed

SOURCE = """
LIMIT = 8

@staticmethod
def f(x: int | None):
    return min(x, LIMIT)
"""


def test_each_mutant_does_what_its_name_says_and_is_undone():
    tree, results = ast.parse(SOURCE), {}
    for mutant in list(mutants_of(tree, "m")):
        with mutant.applied():
            exec(ast.unparse(tree), scope := {})
        results[mutant.name] = scope["f"](1), scope["f"](99), mutant.lines
    assert results == {
        "m: LIMIT = «8 → 4»": (1, 4, None),
        "m: LIMIT = «8 → 16»": (1, 16, None),
        "m.f: return «min → max»(x, LIMIT)": (8, 99, range(6, 7)),
        "m.f: return «min(x, LIMIT) → x»": (1, 99, range(6, 7)),
        "m.f: return «min(x, LIMIT) → LIMIT»": (8, 8, range(6, 7)),
    }
    assert ast.dump(tree) == ast.dump(ast.parse(SOURCE))


def test_an_unlisted_survivor_and_a_stale_entry_are_both_faults():
    fates = {"a": SURVIVED, "b": SURVIVED, "c": KILLED, "d": TIMED_OUT}
    assert complaints(fates, dict.fromkeys("ace", "speed")) == [
        "survives, and is not listed: b",
        "is listed, but is dead or gone: c",
        "is listed, but is dead or gone: e",
    ]


def test_every_listed_survivor_has_a_class_and_a_reason():
    classes = set(read_listed(LISTED.read_text(encoding="utf-8")).values())
    assert classes == {"equivalent", "speed", "tightness", "threshold", "allowance"}
    with pytest.raises(ValueError, match="reason"):
        read_listed("[[speed]]\nmutants = ['a']")
