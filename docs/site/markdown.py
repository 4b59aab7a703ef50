"""The pages are plain Markdown. On the site they also get source code and figures.

- A line `<!-- source: FILE NAME ... -->` becomes those functions of that file.
- A page with the line `<!-- run -->` has its Python run from top to bottom, and shows the output.
- A link to a file that is not a page offers that file.
"""

import re
from collections.abc import Collection
from pathlib import Path

from sphinx.application import Sphinx

SOURCE = re.compile(r"^<!-- source: (\S+) (.+) -->$", re.MULTILINE)
PYTHON = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Fenced code is matched too, so that nothing inside it passes for a link.
LINK = re.compile(r"^```.*?^```$|(?<!!)\[([^\[\]]+)\]\(([^\s()#:]+)\)", re.MULTILINE | re.DOTALL)
NOTEBOOK = "---\nfile_format: mystnb\nkernelspec:\n  name: python3\n---\n"


def with_source(text: str) -> str:
    def include(match: re.Match[str]) -> str:
        path, names = match[1], match[2].split()
        options = ":language: python\n:pyobject:"
        return "\n".join(f"```{{literalinclude}} /{path}\n{options} {name}\n```" for name in names)

    return SOURCE.sub(include, text)


def with_figures(text: str) -> str:
    if "<!-- run -->" not in text.splitlines():
        return text
    return NOTEBOOK + PYTHON.sub(r"```{code-cell} python\n\1```", text)


def with_file_links(text: str, folder: Path, pages: Collection[Path]) -> str:
    """A folder of pages stands for its first, and any other folder loses its link."""

    def relink(match: re.Match[str]) -> str:
        if match[2] is None:
            return match[0]
        words, target = match[1], (folder / match[2]).resolve()
        if target.is_dir():
            inside = sorted(page.name for page in pages if page.parent == target)
            return f"[{words}]({match[2].rstrip('/')}/{inside[0]})" if inside else words
        is_other_file = target.is_file() and target not in pages
        return f"[{words}](path:{match[2]})" if is_other_file else match[0]

    return LINK.sub(relink, text)


def _adapt(app: Sphinx, page: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(page))
    if path.suffix == ".md":
        pages = {Path(app.env.doc2path(name)) for name in app.env.found_docs}
        source[0] = with_figures(with_source(with_file_links(source[0], path.parent, pages)))


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", _adapt)
    return {"parallel_read_safe": True}
