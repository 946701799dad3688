"""The whole job: every row of a table through the fast engine. docs/segmenting.md has the rules.

In reading order: `cells` segments cells with a job's settings. `frames` applies that to a
DataFrame, and `to_file` to a table of any size, with a `checkpoint`. Both can use a `cluster`.
"""

from seglab.job.frames import segment

__all__ = ["segment"]
