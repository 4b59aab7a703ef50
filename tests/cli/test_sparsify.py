from pathlib import Path

import numpy as np
import pytest

import svmopt as so


@pytest.mark.parametrize("problem", ["C.1", "D.1", "C.1 --refine", "D.1 --refine"])
def test_the_saved_model_keeps_the_promises_of_the_report(run, rows, problem):
    X, y = rows
    run("fit train --kernel rbf -o model")
    outcome = run(f"sparsify model train --problem {problem} --eps 0.4 -o small --json")
    report, teacher, small = outcome.json, so.load("model"), so.load("small")
    assert (outcome.code, outcome.err) == (0, "")
    assert report["steps"] <= report["step_bound"]
    assert small.size == report["vectors"] <= report["vector_bound"]
    assert small.size < report["teacher_vectors"] == teacher.size
    assert (small.pairs[0].bias == teacher.pairs[0].bias) == ("C.1" in problem)
    taught, learnt = (np.sign(y - 3) * model.decision_function(X) for model in (teacher, small))
    violation = (np.minimum(1, taught) - learnt)[taught > 0].max()
    assert violation == pytest.approx(report["violation"], abs=1e-9)
    assert violation <= 0.4
    assert (report["error"], report["teacher_error"]) == (np.mean(learnt < 0), np.mean(taught < 0))


def test_steps_and_vectors_stand_beside_their_bounds(run):
    run("fit train --kernel rbf -o model")
    facts, report = run("sparsify model train").facts, run("sparsify model train --json").json
    assert facts["steps"].startswith("{steps} (at most {step_bound})".format(**report))
    assert facts["vectors"].startswith("{vectors} (at most {vector_bound})".format(**report))


def test_refining_says_what_it_gained(run):
    run("fit train --kernel rbf -o model")
    plain, refined = (run(f"sparsify model train --json {flag}").json for flag in ("", "--refine"))
    assert (plain["refine"], refined["refine"]) == (False, True)
    assert refined["vectors"] < plain["vectors"]
    change = run("sparsify model train --refine").facts["refined"]
    assert change == f"from {plain['vectors']} vectors to {refined['vectors']}"


def test_a_scaled_model_of_several_classes_from_a_csv_file(run):
    rng, names = np.random.default_rng(0), ["ash", "elm", "oak"] * 40
    X = (rng.normal(size=(120, 2)) + np.tile([[0, 0], [3, 0], [0, 3]], (40, 1))) * [1, 500]
    lines = [f"{a},{b},{name}" for (a, b), name in zip(X, names, strict=True)]
    Path("trees.csv").write_text("\n".join(["girth,age,label", *lines]))
    assert run("fit trees.csv --kernel rbf --scale -o model").code == 0
    report = run("sparsify model trees.csv --refine -o small --json").json
    assert report["pairs"] == 3
    assert report["vectors"] == so.load("small").distinct_size < report["teacher_vectors"] / 2
    accuracy = run("predict small trees.csv --json").json["accuracy"]
    assert accuracy == pytest.approx(1 - report["error"])
    assert accuracy > 0.85


def test_an_override_reads_this_file_and_the_model_keeps_its_base(run):
    run("fit train --kernel rbf -o model")
    run("sparsify model train -o a")
    run("sparsify model train0 --index-base 0 -o b")
    assert Path("a").read_bytes() == Path("b").read_bytes()


@pytest.mark.parametrize("extra", ["", " 5:0.3"])
def test_scaling_carries_over_even_on_wider_data(run, rows, extra):
    X, y = rows
    model = so.solve(so.SoftMargin(X / 2 + 1, y, kernel=so.RBF(1))).model
    scaling = [0.5] * 3, [1] * 3
    so.save(so.Classifier([model], (2, 5), scaling=scaling, feature_names="abc"), "model")
    Path("data").write_text(Path("train").read_text().replace("\n", f"{extra}\n", 9))
    report = run("sparsify model data -o small --json").json
    assert run("predict small data --json").json["accuracy"] == pytest.approx(1 - report["error"])


def test_narrower_data_is_accepted(run):
    so.save(so.Model(so.RBF(1), [[1, 0], [-1, 0]], [1, -1]), "model")
    Path("data").write_text("1 1:1\n-1 1:-1\n")
    assert run("sparsify model data --json").json["violation"] <= 0.5


def test_a_result_that_is_no_smaller_says_so(run):
    run("fit train -o model")
    outcome = run("sparsify model train")
    assert outcome.code == 0
    assert "linear model" in outcome.err


def test_what_cannot_be_sparsified(run):
    so.save(so.Classifier([so.Model.linear([1, 1, 1])] * 3, (2, 5, 7)), "three")
    assert "no row of the model's class 7" in run("sparsify three train").refusal()
    so.save(so.Model.linear([1, 1, 1]), "other")
    assert "labels other than" in run("sparsify other train").refusal()
    assert "--eps" in run("sparsify other train --eps 0").refusal(2)
    assert "overwrite" in run("sparsify other train -o other").refusal(2)
