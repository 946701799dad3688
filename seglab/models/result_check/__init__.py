"""A user's model's batched results against one text at a time. docs/models.md has the rules.

The `checker` takes `results` apart into labels and numbers, and measures the `gaps` between them.
Where results differ, `causes` runs some texts again, and `observing` notes what the function does.
`change_checker` holds a model with another type or limit to the model as it was given.
"""
