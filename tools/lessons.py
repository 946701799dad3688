"""Run the lessons and store their results in them, as `make lessons` does.

GitHub strips the styles from HTML and rejects widget state, so each report is stored as a picture,
and each panel as its one line of text. The pictures need fonts for Chinese and for emoji.
"""

import base64
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from pictures import small_png

from seglab.panel.browser import chromium

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
LESSONS = sorted(path for path in NOTEBOOKS.rglob("[0-9]-*.ipynb") if "quick" not in path.name)
WIDGET = "application/vnd.jupyter.widget-view+json"


def executed(path):
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(notebook, store_widget_state=False, record_timing=False).execute(cwd=folder)
    del notebook.metadata["language_info"]
    return notebook


def is_result(output):
    """Streams hold only progress bars and monpa's banner, and so do other libraries' widgets."""
    data = output.get("data", {})
    return bool(data) and (WIDGET not in data or data["text/plain"].startswith("seglab"))


def static(output, page):
    data = {"text/plain": output.data["text/plain"]}
    if html := output.data.get("text/html"):
        page.set_content(html)
        picture = small_png(page.locator(".seglab").screenshot())
        data["image/png"] = base64.b64encode(picture).decode()
    output.data = data
    return output


def main(*paths):
    for path in paths or LESSONS:
        notebook = executed(path)  # before the browser starts, which would disturb the timings
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1096, "height": 800})
            for cell in notebook.cells:
                if cell.cell_type == "code":
                    cell.outputs = [static(each, page) for each in cell.outputs if is_result(each)]
        notebook.cells[-1].outputs = []  # the place for the student's own results
        nbformat.write(notebook, path)
        print(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
