"""Runs the manual: each page's Python blocks and `seglab` commands, in order, in one folder."""

import json
import re
import shlex
from pathlib import Path

import pytest

from seglab.cli import main
from seglab.wording import entries

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
CHINESE = sorted(ROOT.glob("docs/zh-TW/*.md"))  # their code is the English pages', so it is not run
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


def text_of(page):
    return page.read_text(encoding="utf-8")


def headings(page):
    return re.findall(r"(?m)^(#+) (.+)", re.sub(r"(?ms)^```.*?^```", "", text_of(page)))


def anchors(page):
    """As GitHub makes them."""
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for _, title in headings(page)}


@pytest.mark.parametrize("page", PAGES + CHINESE, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_their_anchors_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


@pytest.mark.parametrize("name", ["panel", "measuring", "simulation", "teaching"])
def test_a_chinese_page_keeps_in_step_with_the_english(name):
    def outline(page):
        sections = re.split(r"(?m)^#+ ", text_of(page))
        table_rows = [len(re.findall(r"(?m)^\|", each)) for each in sections]
        return [level for level, _ in headings(page)], BLOCK.findall(text_of(page)), table_rows

    assert outline(ROOT / f"docs/zh-TW/{name}.md") == outline(ROOT / f"docs/{name}.md")


def test_the_panel_the_lessons_and_the_manual_use_the_glossarys_terms():
    wording = [
        pair for path in ROOT.glob("seglab/wording/*.toml") for pair in entries(path.stem).values()
    ]
    terms = re.findall(r"(?m)^\| ([a-zG][^|]*) \| ([^|]+) \|", text_of(ROOT / "docs/glossary.md"))
    assert len(terms) > 20
    for term, chinese in terms:
        assert any(chinese in each["zh-TW"] for each in wording), term
        assert all(chinese in each["zh-TW"] for each in wording if each["en"] == term), term

    cells = (
        cell
        for path in ROOT.glob("notebooks/**/*.ipynb")
        for cell in json.loads(text_of(path))["cells"]
    )
    prose = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
    prose += [*map(text_of, PAGES + CHINESE), *(text for each in wording for text in each.values())]
    others = re.compile(r"(?i)\b(cards?|products?|mend(s|ed)?)\b|顯示卡|顯存|內存|分詞|批量|補齊")
    outside_code = (re.sub(r"(?s)```.*?```|`.*?`|\{.*?\}|--card", "", each) for each in prose)
    assert [found[0] for each in outside_code for found in others.finditer(each)] == []
