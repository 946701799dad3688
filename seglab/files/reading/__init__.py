"""Reads a file as people save it into a table. docs/reading.md has the rules.

In reading order: `table` asks `formats` what a file is, and hands it to one of `delimited`,
`json_tables`, `workbook` and `parquet`, each of which returns `contents`. They find the layout
with `separator` and `header`. `parallel` reads a pair of line-aligned files, and `pandas_call`
finds how pandas alone would read a table.
"""

from seglab.files.reading.formats import FORMATS
from seglab.files.reading.table import Table, load, open_table

__all__ = ["FORMATS", "Table", "load", "open_table"]
