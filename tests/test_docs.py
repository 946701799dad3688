"""Runs the manual: each page's Python blocks and `seglab` commands, in order, in one folder."""

import re
import shlex
from pathlib import Path

import pytest

from seglab.cli import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(python|sh)\n(.*?)^```", re.M | re.S)


def examples(page):
    for skipped, language, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python" and not skipped:
            yield body
        elif not skipped:
            lines = (line for line in body.splitlines() if line.startswith("seglab "))
            yield from (shlex.split(line, comments=True)[1:] for line in lines)


@pytest.mark.examples
@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name
)
def test_the_examples_run(page, in_tmp):
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, page.name, "exec"), names)
        else:
            assert main(example) == 0, example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
