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


def with_source(notebook: Path, source: str) -> str:
    content = json.loads(notebook.read_text(encoding="utf-8"))
    first = next(cell for cell in content["cells"] if cell["cell_type"] == "code")
    first["source"] = "".join(first["source"]).replace(BLANK, f"SOURCE = {json.dumps(source)}", 1)
    return json.dumps(content, ensure_ascii=False, indent=1)


def main(source: str = "") -> None:
    if source and "://" not in source:
        sys.exit(f"SOURCE must be a URL, such as git+https://… or https://….whl, not {source!r}.")
    shutil.rmtree(PACK, ignore_errors=True)
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir"]
    subprocess.run([*build, PACK, ROOT], check=True)
    [wheel] = PACK.glob("*.whl")
    for place, notebook in shipped_notebooks().items():
        # One flat folder, so that every notebook is beside the wheel.
        name = f"{place.stem}.{place.parent}.ipynb" if place.parent.name else place.name
        (PACK / name).write_text(with_source(notebook, source or wheel.name), encoding="utf-8")
    print(f"Hand out {PACK}")


if __name__ == "__main__":
    main(*sys.argv[1:])
