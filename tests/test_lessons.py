import json
import re
import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
SOLUTIONS = NOTEBOOKS.parent / "docs" / "solutions"
ENGLISH = sorted(NOTEBOOKS.glob("*.ipynb"))
ALL = [*ENGLISH, *(NOTEBOOKS / "zh-TW" / path.name for path in ENGLISH)]
WIDGET = "application/vnd.jupyter.widget-view+json"


def name(path):
    return path.relative_to(NOTEBOOKS.parent).as_posix()


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.parametrize("path", ENGLISH[1:], ids=name)
def test_both_languages_have_the_same_code(path):
    english, chinese = (
        [cell.source for cell in code_cells(nbformat.read(each, 4))]
        for each in (path, NOTEBOOKS / "zh-TW" / path.name)
    )
    assert chinese == [source.replace('LANG = "en"', 'LANG = "zh-TW"') for source in english]
    for folder, sources in ("", english), ("zh-TW", chinese):
        installer = code_cells(nbformat.read(NOTEBOOKS / folder / ENGLISH[0].name, 4))[0]
        installing = re.sub("LANG = .*\n", "", sources[0]).removesuffix("\n\nimport seglab")
        assert installer.source.partition("\n")[2] == installing


@pytest.mark.parametrize("folder", ["", "zh-TW"])
def test_the_quick_start_folds_its_installer_away(folder):
    installer, opening = code_cells(nbformat.read(NOTEBOOKS / folder / ENGLISH[0].name, 4))
    assert installer.metadata == {"cellView": "form", "jupyter": {"source_hidden": True}}
    assert installer.source.startswith("# @title ")
    assert len(opening.source.splitlines()) <= 4 and folder in opening.source


@pytest.mark.parametrize(("folder", "suffix"), [("", ""), ("zh-TW", ".zh-TW")])
def test_the_teachers_copy_is_the_lesson_with_solutions(folder, suffix):
    lesson = nbformat.read(NOTEBOOKS / folder / "5-your-own-strategy.ipynb", 4).cells
    solved = nbformat.read(SOLUTIONS / f"5-your-own-strategy{suffix}.ipynb", 4).cells
    assert [cell.source for cell in solved if not cell.metadata] == [cell.source for cell in lesson]
    assert "seglab report handins" in "".join(cell.source for cell in solved if cell.metadata)


@pytest.mark.parametrize("path", ALL, ids=name)
def test_github_can_show_it(path):
    text = path.read_text(encoding="utf-8")
    nbformat.validate(nbformat.reads(text, 4))
    assert "vnd.jupyter.widget" not in text
    code = "".join(cell.source for cell in code_cells(nbformat.reads(text, 4)))
    assert text.count('"image/png"') == code.count("seglab.report(")


@pytest.mark.slow
@pytest.mark.examples
@pytest.mark.parametrize("path", [*ALL, *sorted(SOLUTIONS.glob("*.ipynb"))], ids=name)
def test_it_runs_whole_in_a_kernel_of_its_own(path, tmp_path):
    """By default, test_lesson_steps.py runs each lesson in one language and a shared kernel."""
    notebook = NotebookClient(nbformat.read(path, 4)).execute(cwd=tmp_path)
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    widgets = [each.data["text/plain"] for each in outputs if WIDGET in each.get("data", {})]
    assert sum(text.startswith("seglab") for text in widgets) == 1  # others are download bars
    assert not [output for output in outputs if "Warning" in output.get("text", "")]
    if "quick" not in path.name:
        assert "text/html" in notebook.cells[-1].outputs[0].data  # the student's own results


@pytest.mark.parametrize("language", ["", "zh-TW"])
def test_the_class_notebook_is_four_lessons_that_install_once(language):
    tool = runpy.run_path(NOTEBOOKS.parent / "tools" / "class_pack.py")
    text = tool["with_source"](tool["class_notebook"](NOTEBOOKS / language), "git+https://a/b")
    nbformat.validate(json.loads(text))
    first, *others = (cell.source for cell in code_cells(nbformat.reads(text, 4)))
    assert first.startswith('SOURCE = "git+https://a/b"')
    lessons = (nbformat.read(NOTEBOOKS / language / path.name, 4) for path in ENGLISH[1:5])
    assert others == [cell.source for lesson in lessons for cell in code_cells(lesson)[1:]]
    made = re.findall(r"(\w+) = seglab.Lab", "\n".join(others))
    assert len(set(made)) == 4  # or a lesson's last cell would report a later lesson's panel
    assert re.findall(r"(\w+).report\(all_pages", "\n".join(others)) == made
