"""Arguments and options that several commands take, and the checks on them."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from svmopt.cli.errors import UsageError
from svmopt.io.files import require_writable

DataPath = Annotated[
    Path, typer.Argument(metavar="DATA", help="Rows in LIBSVM format, plain or compressed.")
]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A model from svmopt or LIBSVM.")]
ModelOutput = Annotated[
    Path | None, typer.Option("-o", "--output", metavar="FILE", help="Save the model here.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
IndexBaseOverride = Annotated[
    int | None,
    typer.Option(min=0, max=1, metavar="0|1", help="The first index. By default, the model's."),
]


def positive(value: float | None) -> float | None:
    """An option's callback, so that a slip is caught before any data is read."""
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter(f"{value:g} is not a finite number above 0.")
    return value


def refuse(given: dict[str, object], reason: str) -> None:
    """None of these options applies here, so each must have been left out."""
    for flag, value in given.items():
        if value is not None:
            raise UsageError(f"{flag} {reason}.")


def check_output(output: Path | None, *inputs: Path) -> None:
    """Find out now, and not after the work, whether -o can be used."""
    if output is None or output == Path(os.devnull):
        return
    if output == Path("-") or _is_stdout(output):
        raise UsageError("-o needs a file of its own, because stdout carries the report.")
    for path in inputs:
        if output.exists() and path.exists() and output.samefile(path):
            raise UsageError(f"-o would overwrite the input {path}. Choose another name.")
    require_writable(output)


def _is_stdout(path: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(1))
    return False
