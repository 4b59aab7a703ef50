"""Find the classes that public functions return but no module exports, for the API page."""

import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

from sphinx.application import Sphinx

MARK = "<!-- returned classes -->"
MODULE = re.compile(r"^\.\. automodule:: (\S+)$", re.MULTILINE)
INNER = ("svmopt.kernels", "svmopt.problems.form")  # only our own code calls their methods


def returned_classes(modules: Iterable[str]) -> list[type]:
    loaded = map(import_module, modules)
    exported = [
        getattr(module, name) for module in loaded for name in getattr(module, "__all__", ())
    ]
    known = list(exported)
    for thing in known:  # it grows, so that what those classes hold is found too
        known += [found for found in set(_handed_out_by(thing)) if found not in known]
    shown = [found for found in known[len(exported) :] if not found.__module__.startswith(INNER)]
    return sorted(shown, key=lambda found: found.__name__)


def _handed_out_by(thing: Any) -> Iterator[type]:
    if thing.__module__.startswith(INNER):
        return
    annotations = getattr(thing, "__annotations__", {})
    if inspect.isclass(thing):
        written = [text for name, text in annotations.items() if not name.startswith("_")]
        for name, member in vars(thing).items():
            if not name.startswith("_") and inspect.isfunction(member):
                yield from _handed_out_by(member)
    else:
        written = [annotations.get("return")]
    scope = vars(sys.modules[thing.__module__])
    for found in map(scope.get, re.findall(r"\w+", str(written))):
        if inspect.isclass(found) and found.__module__.startswith("svmopt."):
            yield found


def _list_them(app: Sphinx, page: str, source: list[str]) -> None:
    if MARK in source[0]:
        classes = returned_classes(MODULE.findall(source[0]))
        entry = ".. autoclass:: {0.__module__}.{0.__name__}()\n   :undoc-members:"
        lines = map(entry.format, classes)
        source[0] = source[0].replace(MARK, "\n".join(["```{eval-rst}", *lines, "```"]))


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", _list_them)
    return {"parallel_read_safe": True}
