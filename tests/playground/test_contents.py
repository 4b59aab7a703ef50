"""What the page shows for each state of its controls, without a browser."""

import base64
import re

import numpy as np
import pytest

import svmopt as so
from svmopt.playground.contents import contents
from svmopt.playground.experiment import HARD, KERNELS, PROBLEMS, Settings, run
from svmopt.playground.points import PRESETS, REACH, preset

PAIR = [[-1, 0, -1], [2, 0, 1]]
CROSS = [[0, 0, -1], [2, 2, -1], [0, 2, 1], [2, 0, 1]]


def facts(shown):
    return dict(re.findall(r">([^<]*)</th><td[^>]*>([^<]*)</td>", shown.facts))


def board(shown):
    return base64.b64decode(shown.board.partition(",")[2]).decode()


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_both_engines_bound_the_same_optimum(problem, kernel):
    points = preset("Two clouds")
    solved = run(points, Settings(problem, kernel))
    stepped = run(points, Settings(problem, kernel, steps=20))
    assert solved.status == "optimal"
    assert stepped.certificate.lower <= solved.certificate.upper
    assert solved.certificate.lower <= stepped.certificate.upper


def test_the_controls_reach_the_problem():
    problem = run(CROSS, Settings("Soft margin, squared hinge", "RBF", C=5, gamma=2)).problem
    assert (problem.loss, problem.C, problem.kernel) == ("squared_hinge", 5, so.RBF(2))


def test_the_facts_of_a_problem_that_can_be_solved_by_hand():
    shown = facts(contents(PAIR, Settings(HARD)))
    assert shown["certificate"] == "0.2222222 ≤ optimum ≤ 0.2222223"
    assert shown["margin, 1/‖w‖"] == "1.5"


def test_stepping_shows_the_engines_own_steps_and_stops_when_it_is_done():
    points, settings = preset("Moons"), Settings("Imitation (C.1)", "RBF", steps=7)
    answer = run(points, settings)
    steps = zip(range(7), so.Subgradient().iterate(answer.problem), strict=False)
    assert answer.history.upper.tolist() == [step.upper for _, step in steps]
    drawn = board(contents(points, settings))
    assert "row of this step" in drawn
    assert "teacher's boundary" in drawn
    assert "done" in run(points, Settings(steps=5000)).status


def test_inseparable_points_show_their_witness():
    shown = contents(CROSS, Settings(HARD))
    assert facts(shown)["witness"].count("0.25 on row") == 4
    assert "witness, in both hulls" in board(shown)
    assert "row of the witness" in board(contents([[0, 0, -1], [0, 0, 1]], Settings(HARD, "RBF")))


@pytest.mark.parametrize("points", [[], PAIR[:1]])
def test_too_few_points_ask_for_more(points):
    assert "each class" in facts(contents(points, Settings()))["status"]


def test_a_model_without_a_boundary_says_so():
    shown = contents(PAIR, Settings("Soft margin, norm penalty", C=0.01))
    assert "w = 0" in facts(shown)["margin, 1/‖w‖"]


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_fits_on_the_board(name):
    assert (np.abs(preset(name)) < REACH).all()
