"""How much memory and time a run would take. docs/simulation.md has the rules.

`forecast` answers "will it fit?" with a `memory_trace`, which is also the form of a measurement.
For one of the `cards`, it replays a model's `footprints`, made of `allocations`, through a model of
CUDA's `allocator`. Elsewhere it uses the `cpu_formula`. A user's model has a `profiled_footprint`,
from its `profile` and the `attention` that the GPU would choose.

A footprint also gives a `schedule` of kernels and waits: `monpa_schedule`, `engine_schedule` or
`profile_schedule`. The `clock` runs that at a GPU's `speeds`, and gives an `estimate`.
"""
