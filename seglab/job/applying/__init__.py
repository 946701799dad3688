"""`seglab.apply`: any model over a whole table. docs/jobs.md has the rules.

In reading order: `entry` has `apply`. `starting` makes a `job` ready: it loads the model in a
`runner`, and makes the `first_check`. The job then runs a window of rows at a time, for one of
`frames` and `to_file`. For a file, `resuming` keeps each result in its `stored` form.
"""

from seglab.job.applying.entry import apply

__all__ = ["apply"]
