"""Jobs over every row of a table. docs/segmenting.md and docs/jobs.md have the rules.

Every job begins with a `survey`, can keep its results in a `checkpoint`, and can use a `cluster`
or `lazy_frames`.
To segment, `cells` runs the fast engine with a job's settings, for `frames`, for `to_file`, or
through `segmenting_on_dask`. `applying` runs any other model.
"""
