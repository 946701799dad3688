"""The only ipywidgets code: observable state, and pages that follow it.

In reading order: `state` holds the `data` and what else the pages share. `lab` puts the `data_step`
above the open page. A page is a `section`, whose `control_factory` makes its `controls`. Each
larger one has a folder, and a state of its own that is a `page_state`.
"""
