"""Runs as figures, charts, tables and sentences. `overview` puts them on one page."""
