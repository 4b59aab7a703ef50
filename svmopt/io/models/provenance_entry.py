"""A model's provenance as our files write it. See docs/reference/model-files.md."""

from __future__ import annotations

import json
import math
import re
from typing import Any

from svmopt.results import Certificate, Status
from svmopt.results.provenance import Provenance
from svmopt.support.validation import as_count, as_number

LARGEST_OPTIONS = 2**24  # characters of JSON

_MISSING = {"lower": -math.inf, "upper": math.inf, "gap": math.inf, "rounding": math.inf}
_NOTES = ("repairs", "assumptions")


def provenance_entry(provenance: Provenance) -> dict[str, Any]:
    """JSON has no infinity, so a bound that is missing is null."""
    certificate = dict(vars(provenance.certificate))
    if not certificate.get("zeros"):
        certificate.pop("zeros", None)
    missing = {name: None for name in _MISSING if not math.isfinite(certificate[name])}
    return {
        "problem": {"kind": provenance.kind, "options": provenance.options},
        "data": {"rows": provenance.rows, "hash": provenance.data_hash},
        "status": provenance.status,
        "certificate": certificate | missing,
        "version": provenance.version,
    }


def provenance_from(entry: dict[str, Any]) -> Provenance:
    """Any kind with any options is read. It is for `audit` to refuse what it does not know."""
    problem, data, options = entry["problem"], entry["data"], entry["problem"]["options"]
    if not isinstance(options, dict):
        raise ValueError("its problem's options have no names")
    if len(json.dumps(options, allow_nan=False)) > LARGEST_OPTIONS:
        raise ValueError(f"its problem's options take more than {LARGEST_OPTIONS >> 20} MiB")
    return Provenance(
        as_word(problem["kind"], "its problem's kind"),
        options,
        as_count(data["rows"], "rows"),
        as_word(data["hash"], "its data's hash"),
        Status(entry["status"]),
        _certificate(entry["certificate"]),
        as_word(entry["version"], "the version of svmopt"),
    )


def as_word(value: Any, name: str) -> str:
    if not (isinstance(value, str) and re.fullmatch(r"[!-~]{1,200}", value)):
        raise ValueError(f"{name} is not a word")
    return value


def _certificate(entry: dict[str, Any]) -> Certificate:
    lower, upper, gap, rounding = (
        missing if entry[name] is None else as_number(entry[name], name)
        for name, missing in _MISSING.items()
    )
    if not (lower <= upper and gap >= 0 and rounding >= 0):
        raise ValueError("its certificate contradicts itself")
    for name in _NOTES:
        if not (isinstance(entry[name], list) and all(isinstance(t, str) for t in entry[name])):
            raise ValueError(f"its certificate's {name} are not a list of sentences")
    zeros = entry.get("zeros", [])
    if not (isinstance(zeros, list) and all(type(k) is int and k >= 0 for k in zeros)):
        raise ValueError("its certificate's zeros are not a list of features")
    repairs, assumptions = (tuple(entry[name]) for name in _NOTES)
    return Certificate(lower, upper, gap, rounding, repairs, assumptions, tuple(zeros))
