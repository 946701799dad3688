"""A run's outputs and their differences, as words or as any other results."""

from collections.abc import Sequence

from markupsafe import Markup

from seglab.runs.records import Run
from seglab.views.runs.results import changed_results, results_table
from seglab.views.runs.words import Pseg, differences_table, words_table


def outputs_table(run: Run, positions: Sequence[int], lang: str, pseg: Pseg | None) -> Markup:
    """The rows at those positions. `pseg` gives words their tags."""
    if run.has_words:
        return words_table(run, positions, lang, pseg)
    return results_table(run, positions, lang)


def differences_view(run: Run, lang: str) -> Markup | None:
    if run.has_words:
        return differences_table(run, lang) if run.check.differences else None
    return changed_results(run, lang)
