"""The pages are plain Markdown, so that they read well anywhere. The site needs two things more.

- A page with the line `<!-- run -->` has its Python run from top to bottom, and shows the output.
- A link to a Python file offers that file. Sphinx would look for a page, which only a lesson has.
"""

import re

from sphinx.application import Sphinx

PYTHON = re.compile(r"^```python$", re.MULTILINE)
NOTEBOOK = "---\nfile_format: mystnb\nkernelspec:\n  name: python3\n---\n"
SOURCE_LINK = re.compile(r"\]\((?![./\w]*lessons/\d)([./\w]+\.py)\)")


def _adapt(app: Sphinx, page: str, source: list[str]) -> None:
    if not page.startswith("docs/"):
        return
    source[0] = SOURCE_LINK.sub(r"](path:\1)", source[0])
    if "<!-- run -->" in source[0].splitlines():
        source[0] = NOTEBOOK + PYTHON.sub("```{code-cell} python", source[0])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", _adapt)
    return {"parallel_read_safe": True}
