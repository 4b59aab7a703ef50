"""A loss in the user's own file has all that ours have. The class is the one in the guide."""

import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import svmopt as so
from svmopt import terms, testing
from tests.mixes import by_the_textbook

GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "own-loss.md"
X, Y = np.array([[0, 1], [2, 0], [3, 3], [5, 1], [1, 4], [4, 5]]), np.array([-1, 1, -1, 1, -1, 1])


def run_the_guide(blocks=None):
    names = {"__name__": "the_guide"}
    exec(
        "".join(re.findall(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.S)[:blocks]), names
    )
    return names


@pytest.fixture(scope="module")
def modest():
    return run_the_guide(1)["Modest"]


@pytest.fixture(scope="module", params=["plain", "backwards", "capped", "mixed", "kernel"])
def problem(request, modest):
    class Backwards(modest):
        def pieces(self):
            return super().pieces()[::-1]

    class Cap(terms.Loss):
        def definition(self, cp, z):
            return cp.pos(z - 1.5)

        def pieces(self):
            return [terms.Piece(sign=-1, target=-1.5, ceiling=1)]

    fair = terms.ScoreConstraint(X[:2], upper=1, weights=[-1, 1])
    options = {
        "plain": {"loss": modest(1.5)},
        "backwards": {"loss": Backwards(1.5)},
        "capped": {"loss": 0.5 * Cap() + terms.SquaredHinge()},
        "mixed": {
            "loss": modest(1) + 2 * terms.Hinge(at=0),
            "penalty": terms.ElasticNet(0.5),
            "constraints": [terms.Bounds(upper=0.75), fair],
        },
        "kernel": {"loss": modest(0.5), "kernel": so.Polynomial(2, 0.25, 1), "constraints": [fair]},
    }
    return so.SoftMargin(X, Y, C=4, **options[request.param])


def test_the_guide_runs(capsys):
    names = run_the_guide()
    printed = capsys.readouterr().out
    exact = Fraction(re.search(r"exactly (\S+)", printed)[1])
    assert exact == pytest.approx(by_the_textbook(names["problem"])[0], rel=1e-7)
    assert "z = 2.0, its definition gives 0.125, but its pieces 0.0625" in printed


def test_it_prints_and_has_both_formulations(problem):
    optimum, model, dual = by_the_textbook(problem)
    assert re.search(r"Modest\(cap=|Backwards\(cap=|Cap\(", problem.statement.text)
    for form in ("primal", "dual"):
        formulation = so.formulate(problem, form)
        assert formulation.statement.latex
        assert formulation.solve().objective == pytest.approx(optimum, rel=1e-6)
    assert so.certify(problem, model).gap < 1e-5
    assert so.certify(problem, model, dual).gap < 1e-5


@pytest.mark.parametrize("method", [so.Tuned(), so.Reference(), so.Subgradient()], ids=repr)
def test_each_method_solves_it(problem, method):
    solution, optimum = so.solve(problem, method), by_the_textbook(problem)[0]
    assert solution.status == "optimal"
    assert solution.certificate.lower - 1e-6 <= optimum <= solution.certificate.upper + 1e-6
    assert str(solution.explain())


@pytest.mark.parametrize("problem", ["plain", "backwards", "capped"], indirect=True)
def test_the_multipliers_have_the_same_sign_in_any_order_of_the_pieces(problem):
    solution = so.solve(problem, tol=1e-10)
    assert (solution.dual * Y) @ X == pytest.approx(solution.model.w, abs=1e-4)
    assert so.formulate(problem, "dual").solve().dual == pytest.approx(solution.dual, abs=1e-3)


def test_it_has_a_path(problem):
    for solution in so.solve_path(problem, [0.25, 1, 16]):
        assert solution.status == "optimal"
        assert solution.objective == pytest.approx(by_the_textbook(solution.problem)[0], rel=2e-6)


def python(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_its_proof_is_exact_and_has_a_bundle(problem, tmp_path):
    proof = so.prove(problem)
    assert proof.objective == pytest.approx(by_the_textbook(problem)[0], rel=1e-7)
    assert so.verify(proof, problem)
    so.bundle(proof, problem, tmp_path / "bundle")
    said = python(tmp_path, "-I", "-S", "bundle/check.py")
    assert float(re.search(r"optimum is exactly (\d+\.?\d*)", said)[1]) == pytest.approx(
        proof.objective
    )


ELSEWHERE = f"""
import svmopt as so
X = {X.tolist()}
model, proof = so.load("model.svm"), so.load("proof.json")
so.export(model, "exported.model")
print(proof.objective, *so.load("exported.model").decision_function(X))
"""


@pytest.mark.parametrize("problem", ["mixed", "kernel"], indirect=True)
def test_its_model_and_proof_load_and_export_where_the_class_is_unknown(problem, tmp_path):
    model, proof = so.solve(problem).model, so.prove(problem)
    so.save(model, tmp_path / "model.svm")
    so.save(proof, tmp_path / "proof.json")
    np.savetxt(tmp_path / "data.csv", np.c_[X, Y], "%d", ",", header="a,b,label", comments="")
    if problem.constraints and problem.kernel.is_linear:
        assert "verified" in python(tmp_path, "-m", "svmopt", "verify", "proof.json", "data.csv")
    objective, *scores = python(tmp_path, "-c", ELSEWHERE).split()
    assert Fraction(objective) == proof.objective
    assert list(map(float, scores)) == pytest.approx(model.decision_function(X), abs=1e-12)


def test_the_kit_takes_it_even_to_another_process(modest):
    claim = testing.Problems(loss=modest(1.5), data="inseparable")
    options = {"properties": "optimality", "max_examples": 2, "timeout": 300}
    assert (
        testing.check_solver(so.solve, problems=claim, **options).judged[
            "optimality", "inseparable"
        ]
        == 2
    )
