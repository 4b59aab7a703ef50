"""Turn LaTeX into MathML as the site is built, so that a browser needs no script to show it."""

from docutils import nodes
from math_core import LatexError, LatexToMathML
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.writers.html5 import HTML5Translator


def _write(writer: HTML5Translator, node: nodes.Element) -> None:
    block = isinstance(node, nodes.math_block)
    converter = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
    try:
        math = converter.convert_with_local_state(node.astext(), displaystyle=block)
    except LatexError as error:
        logging.getLogger(__name__).warning(f"{error} in {node.astext()}", location=node)
    else:
        writer.body.append(f'<div class="math">{math}</div>' if block else math)
    raise nodes.SkipNode


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (_write, None), (_write, None))
    return {"parallel_read_safe": True}
