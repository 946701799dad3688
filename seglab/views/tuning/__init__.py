"""A tuning as `curves`, as a `summary` for a page or a terminal, and as JSON `for_scripts`."""

from seglab.views.tuning.curves import tuning_figure
from seglab.views.tuning.for_scripts import tuning_json
from seglab.views.tuning.summary import sweep_view, tuning_text, tuning_view

__all__ = [
    "sweep_view",
    "tuning_figure",
    "tuning_json",
    "tuning_text",
    "tuning_view",
]
