"""Running strategies, and timing and checking them. docs/measuring.md has the rules.

In reading order: `settings` pick one of the `strategies`, or the user's `own_strategy`, whose
batches go to one of the `models`. `comparing` steps it under `timing` in a `context`, has its words
`check`ed against `monpa.cut`, and returns `records`, which `saved_runs` stores and `marks` lists.
A `simulation` gives its memory with no run. `stages`, `pools`, `article` and `gpu_check` each
measure one more thing, in passes of their own.
"""
