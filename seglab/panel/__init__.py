"""The only ipywidgets code: controls in, views out.

In reading order: `lab` holds the pages, which share a `desk` and the `data` chosen in
`data_step`. Each builds itself from a `section`: `controls`, `choices`, a job and a notice.
"""
