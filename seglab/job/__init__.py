"""Segments every row of a table with the fast engine. docs/segmenting.md has the rules.

In reading order: `cells` segments cells with a job's settings. `frames` applies that to a
DataFrame, and `to_file` to a table of any size, with a `checkpoint`. Both can use a `cluster`.
`health` warns of text that will segment badly.
"""
