"""Runs as figures, charts, tables and sentences. `report` puts them on one page."""
