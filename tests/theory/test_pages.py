"""The code on the two pages runs, and prints what they say that it prints."""

import re
from pathlib import Path

import pytest

from svmopt import theory

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["guides/theory", "reference/corrections"])
def test_the_code_on_a_page(page, capsys):
    text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    exec(compile(code, page, "exec"), {})
    printed = capsys.readouterr().out
    assert "\nassert " in code
    for shown in re.findall(r"```text\n(.*?)```", text, re.DOTALL):
        assert shown in printed


def test_the_manual_names_everything_public():
    text = (DOCS / "guides/theory.md").read_text(encoding="utf-8")
    assert [name for name in theory.__all__ if f"`{name}(" not in text] == []
