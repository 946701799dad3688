"""Build dist/class-pack: the wheel, and notebooks whose first cell installs it.

python tools/class_pack.py [SOURCE]

SOURCE is a URL that the class can reach, of the wheel or of a git repository. Without one, the
notebooks look for the wheel beside themselves, and in Colab ask for it.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from seglab.files.notebooks import shipped_notebooks

ROOT = Path(__file__).parents[1]
PACK = ROOT / "dist" / "class-pack"
BLANK = 'SOURCE = ""'
CLASS_TITLES = {
    "notebooks": "# seglab in 90 minutes\n\nFour lessons of about 20 minutes each. In Colab, first "
    "choose *Runtime → Change runtime type → T4 GPU*. Run the next cell once, to install seglab.",
    "zh-TW": "# 90 分鐘認識 seglab\n\n共四堂課，每堂約 20 分鐘。使用 Colab 時，請先選擇"
    "「執行階段 → 變更執行階段類型 → T4 GPU」。下面的儲存格會安裝 seglab，只需要執行一次。",
}


def read(notebook: Path) -> dict:
    return json.loads(notebook.read_text(encoding="utf-8"))


def class_notebook(folder: Path) -> dict:
    """The first four lessons in a row, with one cell that installs."""
    lessons = [read(path) for path in sorted(folder.glob("[0-3]-*")) if "quick" not in path.name]
    title = {"cell_type": "markdown", "metadata": {}, "source": CLASS_TITLES[folder.name]}
    cells = [title, lessons[0]["cells"][1]]
    for lesson in lessons:
        heading, _install, *rest = lesson["cells"]
        cells += [heading, *rest]
    return {**lessons[0], "cells": [{**cell, "id": f"cell-{at}"} for at, cell in enumerate(cells)]}


def with_source(notebook: dict, source: str) -> str:
    first = notebook["cells"][1]
    first["source"] = "".join(first["source"]).replace(BLANK, f"SOURCE = {json.dumps(source)}", 1)
    return json.dumps(notebook, ensure_ascii=False, indent=1)


def main(source: str = "") -> None:
    if source and "://" not in source:
        sys.exit(f"SOURCE must be a URL, such as git+https://… or https://….whl, not {source!r}.")
    shutil.rmtree(PACK, ignore_errors=True)
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir"]
    subprocess.run([*build, PACK, ROOT], check=True)
    notebooks = {place: read(path) for place, path in shipped_notebooks().items()}
    for language in "", "zh-TW":
        notebooks[Path(language, "class.ipynb")] = class_notebook(ROOT / "notebooks" / language)
    for place, notebook in notebooks.items():
        # One flat folder, so that every notebook is beside the wheel.
        name = f"{place.stem}.{place.parent}.ipynb" if place.parent.name else place.name
        (PACK / name).write_text(with_source(notebook, source), encoding="utf-8")
    print(f"Hand out {PACK}")


if __name__ == "__main__":
    main(*sys.argv[1:])
