"""What all commands share: how they start, and how they end."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import svmopt as so

posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes and signals")


def test_version(run):
    outcome = run("--version")
    assert (outcome.code, outcome.out) == (0, f"svmopt {so.__version__}\n")


@pytest.mark.parametrize("line", ["", "-h", "demo -h", "fit -h", "predict -h", "sparsify --help"])
def test_help(run, line):
    outcome = run(line)
    assert outcome.code == 0
    assert outcome.out.startswith("Usage: svmopt")


def test_help_loads_no_heavy_library():
    code = "import sys, svmopt.cli; svmopt.cli.main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "typer" in loaded
    assert not {"cvxpy", "numba", "sklearn"} & set(loaded)


@pytest.mark.parametrize("line", ["fitt", "fit", "fit train more", "fit train -C", "--nonsense"])
def test_a_usage_error_is_one_line(run, line):
    assert "--help" in run(line).refusal(2)


@pytest.mark.parametrize("path", ["absent", "."])
def test_an_unreadable_file_is_named(run, path):
    assert run("fit", path).refusal().startswith(f"svmopt: error: {path}: ")


@posix
def test_paths_are_neither_markup_nor_escapes(run):
    name, shown = "[red]\x1b[31m\n\udcff", "[red]\\x1b[31m\\n\\udcff"
    assert shown in run("fit", name).refusal()
    assert "\x1b" not in run("fit train", f"--{name}").refusal(2)
    assert run("fit train -o", name).facts["saved"] == shown


@pytest.mark.parametrize(
    ("error", "message"), [(MemoryError(), "Out of memory"), (KeyError("a\nb"), "-X dev")]
)
def test_the_unforeseen_is_one_line_too(run, monkeypatch, error, message):
    def fail(*args, **kwargs):
        raise error

    monkeypatch.setattr("svmopt.cli.data_options.read_data", fail)
    outcome = run("fit train")
    (line,) = outcome.err.splitlines()
    assert outcome.code == 1
    assert message in line


@posix
def test_ctrl_c(start):
    os.mkfifo("slow")
    process = start(
        "fit slow -o model", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    with open("slow", "w"):  # returns once the command has begun to read
        process.send_signal(signal.SIGINT)
    assert process.communicate() == ("", "svmopt: error: Interrupted.\n")
    assert process.returncode == 130
    assert sorted(os.listdir()) == ["slow", "train", "train0"]


def test_ctrl_c_while_the_commands_are_imported(monkeypatch, capsys):
    from svmopt.__main__ import main

    def interrupted(*args):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("builtins.__import__", interrupted)
        code = main()
    assert (code, capsys.readouterr().err) == (130, "svmopt: error: Interrupted.\n")


@posix
def test_a_broken_pipe(start):
    so.save(so.Model.linear([1, 1, 1], classes=(2, 5)), "model")
    reader, writer = os.pipe()
    os.close(reader)
    process = start("predict model train", stdout=writer)
    os.close(writer)
    (line,) = process.communicate()[1].splitlines()
    assert process.returncode == 141
    assert "closed" in line


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_a_failure(start):
    with open("/dev/full", "w") as full:
        process = start("fit train --json", stdout=full)
    (line,) = process.communicate()[1].splitlines()
    assert process.returncode == 1
    assert "No space" in line


def test_a_terminal_without_unicode(start):
    process = start("fit train", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    out, err = process.communicate()
    assert (process.returncode, err) == (0, "")
    assert "optimal" in out
