"""The only ipywidgets code: one observable `state`, and pages that follow it.

In reading order: `state` holds the `data`, the settings and the results. `lab` puts the
`data_step` above the open page. Each page is a `section`, which makes `controls` and runs jobs.
"""
