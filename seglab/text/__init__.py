"""Text in memory: a table's `columns`, their `cells`, `rows` and `sentences`, and `batches`.

Where no column is named, `guessing` picks the one that is plainly the text.
"""
