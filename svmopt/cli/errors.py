"""However a command ends, the user gets an exit code and at most one line about a failure."""

import io
import os
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum

import typer

from svmopt.cli.output import note, warn
from svmopt.errors import ConvergenceWarning, SvmoptError
from svmopt.io.data.data_file import OptionMismatch
from svmopt.support.extras import is_missing_extra


class ExitCode(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    NOT_OPTIMAL = 3  # there is an answer, with true bounds, but their gap is above tol
    INTERRUPTED = 130  # these two are what a shell reports for SIGINT and SIGPIPE
    BROKEN_PIPE = 141


class UsageError(SvmoptError):
    """Options that contradict each other, or that do not apply."""


def guarded(command: Callable[[], None]) -> int:
    """Run `command`, and turn what it raises or warns of into lines on stderr and an exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may be outside the locale
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            code = _finish(command)
        for warning in caught:
            text = str(warning.message)
            warn(_with_flags(text) if issubclass(warning.category, ConvergenceWarning) else text)
        return code
    except (Exception, KeyboardInterrupt) as error:
        if sys.flags.dev_mode:
            raise
        code, message = _explain(error)
        with suppress(OSError):  # stderr may be the broken pipe
            note(f"svmopt: error: {message}")
        _abandon_failed_streams()
        return int(code)


def _finish(command: Callable[[], None]) -> int:
    code = 0
    try:
        command()
    except typer.Exit as stop:
        code = int(stop.exit_code)
    print(end="", flush=True)  # so that a full disk or a closed pipe shows now, and not at exit
    return code


def _explain(error: BaseException) -> tuple[ExitCode, str]:
    # Compiled code may hand a Ctrl-C back inside a SystemError.
    if isinstance(error, KeyboardInterrupt) or isinstance(error.__cause__, KeyboardInterrupt):
        return ExitCode.INTERRUPTED, "Interrupted."
    match error:
        case typer.TyperException():
            context = getattr(error, "ctx", None)
            message = " ".join(error.format_message().split()).replace("Value error, ", "")
            stop = "" if message.endswith((".", "?", "?)")) else "."
            command = context.command_path if context else "svmopt"
            return ExitCode.USAGE, f"{message}{stop} See `{command} --help`."
        case UsageError() | OptionMismatch():
            return ExitCode.USAGE, str(error)
        case SvmoptError():
            return ExitCode.FAILED, str(error)
        case ModuleNotFoundError() if is_missing_extra(error):
            return ExitCode.FAILED, str(error)
        case BrokenPipeError():
            return ExitCode.BROKEN_PIPE, "The output was closed before all of it was written."
        case OSError():
            place = f"{error.filename}: " if error.filename else ""
            return ExitCode.FAILED, f"{place}{error.strerror or error}."
        case MemoryError():
            return ExitCode.FAILED, "Out of memory. Use fewer rows or features."
    return ExitCode.FAILED, (
        f"This is a bug in svmopt: {error!r}. To see where, run it as `python -X dev -m svmopt`."
    )


def _with_flags(advice: str) -> str:
    """The library's advice names arguments, where our user has flags."""
    return re.sub(
        r"\b(max_iter|time_limit|tol)\b", lambda name: "--" + name[0].replace("_", "-"), advice
    )


def _abandon_failed_streams() -> None:
    """Python flushes both streams again as it exits, and would complain a second time."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
