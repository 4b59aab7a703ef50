import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import svmopt as so


@pytest.mark.parametrize(("options", "exact"), [("-C 2", True), ("--kernel rbf", False)])
def test_prove_then_verify(run, options, exact):
    fitted = run(f"fit train {options} --json").json
    proved = run(f"prove train {options} -o proof.json --json").json
    assert (proved["status"], proved["exact"], proved["rows"]) == ("proved", exact, 120)
    lower, upper = Fraction(proved["lower"]), Fraction(proved["upper"])
    assert fitted["lower"] - 1e-9 <= lower <= so.load("proof.json").lower
    assert so.load("proof.json").upper <= upper <= fitted["upper"] + 1e-9
    assert run("verify proof.json train --json").json == proved | {"status": "verified"}


def test_the_report(run):
    Path("four").write_text("-1\n1 1:2\n-1 1:3\n1 1:5\n")
    facts = run("prove four").facts
    assert (facts["optimum"], facts["bias"]) == ("62/25", "-1")
    assert facts["rows"] == "2 inside, 2 on, 0 outside the margin"


def test_other_data_and_a_changed_proof_fail(run):
    run("prove train -o proof.json")
    Path("short").write_text("".join(Path("train").read_text().splitlines(keepends=True)[1:]))
    assert "other data" in run("verify proof.json short").refusal()
    assert run("verify proof.json train0").facts["status"] == "verified"
    Path("proof.json").write_text(Path("proof.json").read_text().replace('"C": 1.0', '"C": 2.0'))
    assert "changed" in run("verify proof.json train").refusal()


def test_a_proof_from_python_names_its_own_problem(run, rows):
    teacher = so.solve(so.SoftMargin(*rows)).model
    so.save(so.prove(so.BiasOptimized(*rows, teacher)), "proof.json")
    assert run("verify proof.json train").facts["problem"].startswith("BiasOptimized")


def test_models_and_proofs_are_not_mistaken_for_each_other(run):
    run("fit train -o model")
    run("prove train -o proof")
    assert "not a proof" in run("verify model train").refusal()
    assert "not a model" in run("predict proof train").refusal()


def test_no_hard_margin(run):
    assert "no hard margin" in run("prove train --hard").refusal()


def test_a_bundle_is_checked_by_a_bare_python_and_by_verify(run):
    assert run("prove train --kernel rbf --bundle out").facts["bundle"] == "out"
    checked = subprocess.check_output([sys.executable, "-I", "-S", "out/check.py"], text=True)
    assert "PROVED" in checked
    assert run("verify out/proof.json out/data.txt").facts["status"] == "verified"


def test_a_bundle_overwrites_no_input_and_is_refused_before_the_work(run):
    run("prove train --bundle out")
    assert "overwrite" in run("prove out/data.txt --bundle out").refusal(2)
    assert "overwrite" in run("prove train --bundle out -o out/check.py").refusal(2)
    assert "needs a folder" in run("prove absent --bundle train").refusal()
    assert "nowhere" in run("prove absent --bundle nowhere/out").refusal()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("# two rows\n-1 qid:1 2:0.2 # a:b\n\n1 qid:1 2:3e-1\n", ""),
        ("-1 0:0.2\n1 0:.3\n", ""),
        ("c,x,t,y\na,0.2,TRUE,no\na,,TRUE,no\na,0.3,TRUE,yes\n", "--one-hot c --missing drop"),
        ("x;y\n1.000,2;no\n1.000,3;yes\n", ""),
        ("x,y\n9007199254740992.2,no\n9007199254740992.3,yes\n", ""),
    ],
)
def test_decimals_are_read_exactly_on_request(run, text, options):
    Path("two").write_text(text)
    assert run(f"prove two {options} --hard --exact --bundle out").facts["optimum"] == "200"
    assert run(f"verify out/proof.json two {options}").facts["optimum"] == "200"
    assert run("verify out/proof.json out/data.txt --exact").facts["optimum"] == "200"
    run(f"prove two {options} -o rounded")
    assert run(f"verify rounded two {options}").code == 0
    assert "Leave out --exact" in run(f"verify rounded two {options} --exact").err


def test_options_are_read_exactly_on_request(run):
    Path("two").write_text("-1\n1 1:1\n")
    line = (
        "prove two -o proof --kernel polynomial --gamma 0.1 --coef0 0.3 -C 0.10000000000000000001"
    )
    for flag, number in (("--exact", Fraction), ("", float)):
        assert run(f"{line} {flag}").code == run("verify proof two").code == 0
        stated = so.load("proof").statement
        given = map(number, ["0.1", "0.3", "0.10000000000000000001"])
        assert [stated.kernel.gamma, stated.kernel.coef0, stated.C] == list(given)


@pytest.mark.parametrize("value", ["0", "-1", "nan", "snan", "inf", "1e-999", "1e999", "x"])
def test_a_bad_number_is_a_usage_error(run, value):
    assert "-C" in run(f"prove train --exact -C {value}").refusal(2)


@pytest.mark.parametrize(("exponent", "cause"), [("9" * 9, "close to 0"), ("9" * 30, "exponent")])
def test_a_decimal_that_is_too_small_is_refused(run, exponent, cause):
    Path("two").write_text(f"-1 1:1e-{exponent}\n1 1:1\n")
    assert cause in run("prove two --exact").refusal()
