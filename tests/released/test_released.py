"""The two promises: released programs keep working, and released files keep opening.

Each folder beside this file is named after a released commit, and holds what `record.py` wrote.
"""

import json
import pickle
import pkgutil
import re
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

import svmopt as so
from tests.released import cases

RELEASE = Path(__file__).with_name("a1dc3f5")
RESULTS, INTERFACE, MODELS, OBJECTS = (
    json.loads((RELEASE / f"{name}.json").read_text(encoding="utf-8"))
    for name in ("results", "interface", "models", "objects")
)


@cache
def unpickled():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        return pickle.loads((RELEASE / "objects.pickle").read_bytes())


def followed(default):
    """A default that is a class must be the class that its released path still names."""
    named = re.fullmatch("<class '(.*)'>", default or "")
    return repr(pkgutil.resolve_name(named[1])) if named else default


def assert_behaves_as(thing, recorded):
    now = cases.behaviour(thing)
    assert now["texts"] == recorded["texts"]
    assert now["numbers"] == pytest.approx(recorded["numbers"], rel=1e-10, abs=1e-10)


@pytest.mark.parametrize("method", cases.METHODS)
@pytest.mark.parametrize("name", cases.PROBLEMS)
def test_a_solve_gives_the_released_answer(name, method):
    problem, then = cases.problem_named(name), RESULTS[name]["answers"][method]
    solution, tol = so.solve(problem, cases.METHODS[method]), cases.METHODS[method].tol
    certificate, (lower, upper) = solution.certificate, then["bounds"]
    assert (solution.status, list(certificate.assumptions)) == (then["status"], then["assumptions"])
    assert max(lower, certificate.lower) <= min(upper, certificate.upper)
    assert solution.objective == pytest.approx(then["objective"], rel=tol, abs=tol)
    if method != "subgradient":  # whose iterates a tie in the last digit can turn
        scores = solution.model.decision_function(problem.X)
        assert scores == pytest.approx(then["scores"], abs=1e-4)


@pytest.mark.parametrize("name", cases.PROBLEMS)
def test_a_problem_and_its_formulations_print_as_released(name):
    assert cases.printed(cases.problem_named(name)) == RESULTS[name]["printed"]


@pytest.mark.parametrize("name", cases.PROBLEMS)
def test_a_poor_answer_gets_the_released_certificate(name):
    now, then = cases.poor_certificate(cases.problem_named(name)), RESULTS[name]["poor_answer"]
    assert [now.lower, now.upper] == pytest.approx(then["bounds"], rel=1e-11, abs=1e-11)
    assert list(now.repairs) == then["repairs"]


@pytest.mark.parametrize("name", cases.PROBLEMS)
def test_a_released_proof_opens_holds_and_is_written_back_byte_for_byte(name, tmp_path):
    path = RELEASE / "proofs" / f"{name}.json"
    proof = so.load(path)
    assert repr(proof) == RESULTS[name]["proof"]
    assert so.verify(proof, cases.problem_named(name))
    so.save(proof, tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("name", cases.PROBLEMS)
def test_a_new_proof_says_what_the_released_one_does(name):
    now, then = so.prove(cases.problem_named(name)), so.load(RELEASE / "proofs" / f"{name}.json")
    facts = (
        ("data_hash", "objective", "w", "roles", "bias_interval") if then.exact else ("data_hash",)
    )
    assert [getattr(now, fact) for fact in facts] == [getattr(then, fact) for fact in facts]
    assert not now.statement.differences(then.statement)
    assert max(now.lower, then.lower) <= min(now.upper, then.upper)


@pytest.mark.parametrize("name", MODELS)
def test_a_released_model_file_opens_whole(name):
    assert_behaves_as(so.load(RELEASE / "models" / f"{name}.svm"), MODELS[name])


@pytest.mark.parametrize("name", OBJECTS)
def test_a_released_pickle_opens_whole_and_can_be_pickled_again(name):
    assert_behaves_as(unpickled()[name], OBJECTS[name])
    assert_behaves_as(pickle.loads(pickle.dumps(unpickled()[name])), OBJECTS[name])


@pytest.mark.parametrize("name", cases.PROBLEMS)
def test_a_pickled_solution_can_be_certified_proved_and_continued(name):
    then = unpickled()[name]
    assert so.certify(then.problem, then.model, then.dual).gap <= so.Tuned.tol
    assert so.solve(then.problem, tol=1e-9, start=then).status == "optimal"
    assert so.verify(so.load(RELEASE / "proofs" / f"{name}.json"), then.problem)


def test_a_pickled_estimator_can_be_fitted_again():
    then = unpickled()["svc"]
    now = clone(then).fit(cases.OVERLAPPING, cases.LABELS)
    np.testing.assert_allclose(now.dual_coef_, then.dual_coef_, atol=1e-4)


@pytest.mark.parametrize("path", INTERFACE)
def test_a_released_name_imports_from_where_it_did_with_the_same_arguments(path):
    module, name = path.split(":")
    now, then = cases.interface(getattr(import_module(module), name)), INTERFACE[path]
    released = [parameter for parameter, _, _ in then["parameters"]]
    expected = [[name, kind, followed(default)] for name, kind, default in then["parameters"]]
    assert [p for p in now["parameters"] if p[0] in released] == expected
    assert all(default for p, _, default in now["parameters"] if p not in released)
    assert set(then["attributes"]) <= set(now["attributes"])
