"""Marks for tests that need what some machines lack."""

import os
from importlib.util import find_spec

import pytest

needs_ecos = pytest.mark.skipif(find_spec("ecos") is None, reason="ECOS is not installed")
posix = pytest.mark.skipif(os.name != "posix", reason="It sends signals")

SOLVERS = ["CLARABEL", pytest.param("ECOS", marks=needs_ecos), "OSQP"]
