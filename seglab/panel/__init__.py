"""The only ipywidgets code: observable state, and pages that follow it.

In reading order: `state` holds the `data` and what else the pages share. `lab` puts the `data_step`
above the open page. Each page has a state of its own, and is a `section` that makes `controls`.
"""
