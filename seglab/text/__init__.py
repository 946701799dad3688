"""Text in memory: a table's columns and rows, their sentences and characters, and batches."""
