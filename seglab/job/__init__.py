"""The whole job: every row of a table through the fast engine. docs/segmenting.md has the rules.

In reading order: a `cutter` holds the settings. `frames` applies it to a DataFrame, and `files`
to a table of any size, with a `checkpoint`. Both can hand the work to a Dask `cluster`.
"""

from seglab.job.frames import segment

__all__ = ["segment"]
