"""A vocabulary and its batches, as the Vocabulary page draws them.

`vocabulary_report`, `batch_report` and `padding_report` are whole blocks that need no widgets.
"""

from seglab.views.vocab.reports import batch_report, padding_report, vocabulary_report

__all__ = ["batch_report", "padding_report", "vocabulary_report"]
