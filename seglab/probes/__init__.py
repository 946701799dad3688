"""What a real device reports. docs/measuring.md has the rules.

The `device_probes` read its memory, with `tensor_watch` and a trimmed `heap` on a CPU, and torch's
`snapshots` on CUDA. A `context` holds a device with its probe and its clock, and `machine`
describes it for a record. With `turns`, only one job at a time is measured.
"""
