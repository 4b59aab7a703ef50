import sys
from pathlib import Path

import pytest

import svmopt as so

LINE = so.Model.linear([1, 2, 3])


@pytest.fixture(autouse=True)
def _models(_folder):
    so.save(LINE, "plain")
    so.save(so.Classifier([LINE], ["no", "yes"], scaling=([1, 2, 3], [0, 0, 1])), "scaled")


@pytest.mark.parametrize(
    ("options", "format"),
    [
        ("-o m.c", "c"),
        ("-o m.ONNX", "onnx"),
        ("-o m.model", "libsvm"),
        ("-o m.c --format onnx", "onnx"),
    ],
)
def test_it_writes_what_python_writes(run, options, format):
    name = options.split()[1]
    assert run(f"export plain {options} --json").json == {"format": format, "files": [name]}
    written = Path(name).read_bytes()
    so.export(LINE, name, format=format)
    assert Path(name).read_bytes() == written


def test_it_names_the_files_beside_and_the_function_to_call(run):
    facts = run("export scaled -o m.model").facts
    assert (facts["scaling"].split()[0], facts["names"]) == ("m.model.range", "m.model.names.json")
    assert "m.model.range was there already" in run("export plain -o m.model").err
    assert run("export scaled -o my-svm.c").facts["call"] == "my_svm_predict"


def test_mistakes_get_one_line(run):
    assert "--format" in run("export plain -o out").refusal(2)
    assert "-o" in run("export plain").refusal(2)
    assert "overwrite the input" in run("export plain -o plain --format c").refusal(2)
    assert "not an svmopt model" in run("export train -o m.c").refusal()
    Path("scaled").rename("m.range")
    assert "overwrite the input" in run("export m.range -o m --format libsvm").refusal(2)


def test_without_the_extra_it_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert 'pip install "svmopt[onnx]"' in run("export plain -o m.onnx").refusal()
    assert not Path("m.onnx").exists()


def test_a_model_that_is_only_named_like_an_export_is_pointed_out(run):
    assert "svmopt export" in run("fit train -o m.onnx").err
    assert run("fit train -o m.model").err == ""


def test_a_warning_names_a_file_as_it_is(run):
    Path("tol.model.range").touch()
    assert "warning: tol.model.range was there" in run("export plain -o tol.model").err


def test_a_scaling_that_lies_unused_beside_a_model_is_pointed_out(run):
    run("export scaled -o m.model")
    for line in ("predict m.model train", "export m.model -o m.c"):
        assert "m.model.range is not applied" in run(line).err
