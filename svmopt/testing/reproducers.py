"""Write a problem, and a test that repeats a failure, as Python."""

from __future__ import annotations

import keyword
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.kernels import Kernel
from svmopt.models.model import Model
from svmopt.problems import Problem
from svmopt.support.arrays import dense
from svmopt.testing.editing import arguments, unusual_options

OWN_NAMES = ("so", "sparse", "testing", "X", "y", "teacher", "problem")


def problem_source(problem: Problem) -> list[str]:
    """Statements that leave the very same problem in `problem`."""
    given = arguments(problem)
    named = [name for name in ("X", "y", "teacher") if name in given]
    lines = [f"{name} = {literal(given.pop(name))}" for name in named]
    shown = unusual_options(problem) | {"C"}
    options = [f"{name}={literal(value)}" for name, value in given.items() if name in shown]
    return [*lines, f"problem = so.{type(problem).__name__}({', '.join(named + options)})"]


def regression_test(
    check: str, function: object, problem: Problem, name: str, options: Mapping[str, object]
) -> str:
    imports = ["from scipy import sparse"] * sparse.issparse(problem.X)
    imports += ["import svmopt as so", "from svmopt import testing"]
    reference, line = _reference_to(function)
    settings = "".join(f", {key}={value!r}" for key, value in options.items() if value is not None)
    call = f"testing.{check}({reference}, problems=[problem], properties={name!r}{settings})"
    body = [f"    {statement}" for statement in [*problem_source(problem), call]]
    return "\n".join([*imports, *line, "", f"def test_{name}():", *body, ""])


def literal(value: Any) -> str:
    """Every double is written with all its digits."""
    if sparse.issparse(value):
        return f"sparse.csr_array({literal(dense(value))})"
    if isinstance(value, Model):
        if value.kernel.is_linear:
            return f"so.Model.linear({literal(value.w)}, {literal(value.bias)})"
        parts = value.kernel, dense(value.centers), value.coef, value.bias
        return f"so.Model({', '.join(map(literal, parts))})"
    if isinstance(value, Kernel):
        return f"so.{value!r}"
    if isinstance(value, np.ndarray | list):
        return f"[{', '.join(map(literal, np.asarray(value).tolist()))}]"
    if isinstance(value, float) and value == np.inf:
        return 'float("inf")'
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return repr(value)


def _reference_to(function: object) -> tuple[str, list[str]]:
    """What to call the function, and the line that imports it. Only identifiers become code."""
    home, name = (str(getattr(function, key, "")) for key in ("__module__", "__qualname__"))
    findable = getattr(sys.modules.get(home), name, None) is function
    words = [*home.split("."), name]
    if not findable or not all(w.isidentifier() and not keyword.iskeyword(w) for w in words):
        return "function", ["# Bind `function` to yours, which has no name that can be imported."]
    if name in OWN_NAMES or name.startswith("test"):  # which pytest would collect
        return "function", [f"from {home} import {name} as function"]
    return name, [] if home == "__main__" else [f"from {home} import {name}"]
