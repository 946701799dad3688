"""A file as people save it, to a table. docs/reading.md has the rules.

In reading order: `table` opens a `source`, asks `formats` what it is, and hands it to one of
`delimited`, `records`, `workbook` and `parquet`, each of which returns `contents`. They lean on
`encoding`, `lines`, `fields`, `separator` and `header`, within `limits`.
"""

from seglab.text.reading.formats import FORMATS
from seglab.text.reading.table import Table, load, open_table

__all__ = ["FORMATS", "Table", "load", "open_table"]
