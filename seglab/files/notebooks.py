"""Finds and copies the notebooks that come with seglab, using only the standard library."""

from pathlib import Path

from seglab.files.destination import reporting_failure, write_whole


def shipped_notebooks() -> dict[Path, Path]:
    """Each notebook's file, by its path within the notebooks' folder."""
    package = Path(__file__).parents[1]
    packed = package / "notebooks"  # in a wheel; a checkout has them beside the package
    source = packed if packed.is_dir() else package.parent / "notebooks"
    found = [*source.glob("*.ipynb"), *source.glob("zh-TW/*.ipynb")]
    return {notebook.relative_to(source): notebook for notebook in found}


def copy_notebooks(folder: Path) -> None:
    with reporting_failure(folder):
        for name, notebook in shipped_notebooks().items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if not (folder / name).exists():
                write_whole(folder / name, notebook.read_bytes())
