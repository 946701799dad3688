"""Running strategies, and timing and checking them. docs/measuring.md has the rules.

In reading order: `settings` join a model, some `options`, and one of the `strategies` or the user's
`own_strategy`. `comparing` steps its batches under `timing`, has their outputs go through
`checking`, and returns `records`. Those are set `side_by_side`, listed in `columns` and `marks`,
and stored as `saved_runs` in the `saved_format`. `simulating` gives a run's memory with no run.
`stages`, `pools`, `article` and `gpu_check` each measure one more thing, in passes of their own.
"""
