"""Running strategies, and measuring and checking them. docs/measuring.md has the rules.

In reading order: `settings` pick one of the `strategies`. `runs` steps it under `timing` and the
`probes` of a `context`, has its words `check`ed against `monpa.cut`, and returns `records`. With
no GPU, a `simulation` replays its `allocations` through a model of CUDA's `allocator`.
"""
