"""Reads a file as people save it into a table. docs/reading.md has the rules.

In reading order: `table` has `packed` unpack a file, asks `formats` what it is, and hands it to
one of `delimited`, `json_tables`, `workbook`, `parquet` and `corpora`, each of which returns
`contents`. They find the layout with `separator`, `header` and `extent`. `parallel` reads a pair
of line-aligned files.
"""

from seglab.files.reading.table import CHOICES, Table, load, open_table

__all__ = ["CHOICES", "Table", "load", "open_table"]
