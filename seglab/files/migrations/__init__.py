"""How what an earlier release stored becomes the newest version, with a file for each format.

A migration works on plain JSON, so it does not change when the code's records do. It may be given
a damaged file, and then leaves the damage for the schema to name. Pickles have `__setstate__`.
"""
