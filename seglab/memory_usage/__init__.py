"""How much memory a run takes, measured or worked out. docs/simulation.md has the rules.

Every figure is part of a `trace`. The `probes` measure one, with `tensor_watch` on a CPU and
torch's `snapshots` on CUDA. `forecast` works one out, and so answers "will it fit?". For one of the
`cards`, it replays a model's `footprints`, made of `allocations`, through a model of CUDA's
`allocator`. Elsewhere it uses the `cpu_formula`. A user's model has a `profiled_footprint`, from
its `profile` and the `attention` that the GPU would choose.
"""
