"""Progress as a line of text, for the commands and for functions called without the panel."""

import sys

from tqdm import tqdm

from seglab.progress import Progress, Result, Steps, finish

_QUIET_SECONDS = 1  # quick work shows no bar


def finish_with_bar(steps: Steps[Result], lang: str = "en") -> Result:
    """Shown in a terminal or a notebook, and never written to a log or a pipe."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    with tqdm(
        total=1,
        bar_format="{bar:20} {desc}",
        delay=_QUIET_SECONDS,
        miniters=0,
        leave=False,
        disable=not watched,
    ) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.text(lang), refresh=False)
            bar.update(progress.share - bar.n)

        return finish(steps, show)
