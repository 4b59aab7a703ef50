"""Results go to stdout, as facts or as JSON; everything else goes to stderr.

Paths and labels are other people's text, so they never pass through Rich's markup, and reach a
terminal only by way of `printable`.
"""

import json
import math
import sys
from collections.abc import Mapping
from typing import Any

from svmopt.support.encoding import for_stdout
from svmopt.support.typesetting import printable


def note(message: str) -> None:
    if sys.stderr is not None:  # if it is closed, print would fall back on stdout
        print(printable(message), file=sys.stderr)


def warn(message: str) -> None:
    note(f"svmopt: warning: {message}")


def print_facts(facts: Mapping[str, object]) -> None:
    """A name and a value a line. A list takes a line an entry, and None is left out."""
    shown = {name: value for name, value in facts.items() if value is not None}
    width = max(map(len, shown))
    for name, value in shown.items():
        for k, line in enumerate(value if isinstance(value, list) else [value]):
            print(f"{'' if k else name:<{width}}  {for_stdout(printable(line))}")


def print_json(report: Mapping[str, object]) -> None:
    """One object on one line. JSON has no infinity, so a bound that is missing becomes null."""
    print(json.dumps(_finite(report), allow_nan=False))


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _finite(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
