"""Writes tables and word counts to files. docs/segmenting.md has the rules.

In reading order: an `output` picks a `writer`, one of `text_formats`, `workbook` and `parquet`.
"""

from seglab.files.writing.output import FORMATS, Output, format_of, save

__all__ = ["FORMATS", "Output", "format_of", "save"]
