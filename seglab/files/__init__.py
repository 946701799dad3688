"""Bytes to tables and back, and every stored JSON format.

A `source` is read as `lines`, as a table (`reading`) or as a `stored` document, within `limits`.
Tables (`writing`) and documents go to a `destination`, whole or not at all.
"""
