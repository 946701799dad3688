"""Tables and word counts, to files that open properly. docs/segmenting.md has the rules.

In reading order: `formats` picks a `writer`, one of `lines`, `workbook` and `parquet`, which
`counts` may wrap. They turn cells into `values`, and write to a `destination`.
"""

from seglab.text.writing.counts import WordFilter
from seglab.text.writing.formats import FORMATS, Output, format_of, save

__all__ = ["FORMATS", "Output", "WordFilter", "format_of", "save"]
