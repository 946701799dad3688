"""Runs as versioned JSON, so that one made on a GPU can be drawn again on a laptop.

`document` lays out the file, `values` converts the records in it, and `labels` the index.
"""

from seglab.experiment.saved_runs.document import load_runs, runs_to_json, save_runs

__all__ = ["load_runs", "runs_to_json", "save_runs"]
