"""Runs as figures, charts, tables and sentences. `summary` puts them together."""
