"""Running strategies, and measuring and checking them. docs/measuring.md has the rules.

In reading order: `runs` takes `settings` to a `plan` of batches, steps the `strategies` under
`timing` and the `probes`, has the words `check`ed against the `reference`, and leaves `records`.
"""
