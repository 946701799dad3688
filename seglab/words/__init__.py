"""Whether the words are right, and how to fix them. docs/words.md is the reference.

In reading order: the `records`; `sentence`, which explains one; `scoring`, which holds `segmenters`
against `gold` words or against monpa's; and `entries`, which finds and tries a dictionary's.
"""
