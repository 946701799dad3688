"""Where the tests' files are."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "released" / "stored"  # written by released versions; never edited
SHARED = ROOT.parent / "shared"  # not part of the repository, so tests skip without it
