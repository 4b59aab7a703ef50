"""Our docstrings are plain text with `code`, so |x|, w* and coef_ are not markup."""

import re
from typing import Any

from sphinx.application import Sphinx

CODE_OR_MARKUP = re.compile(r"(`[^`]*`)|([*|\\]|_\b)")


def escaped(text: str) -> str:
    return CODE_OR_MARKUP.sub(lambda match: match[1] or "\\" + match[2], text)


def _escape(app: Sphinx, kind: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    lines[:] = escaped("\n".join(lines)).split("\n")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("autodoc-process-docstring", _escape)
    return {"parallel_read_safe": True}
