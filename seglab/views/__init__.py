"""Records to HTML, charts and plain text. Nothing here knows of widgets or reads a user's file."""

CHARTS = "time", "memory", "padding", "pool", "timeline"  # that a report can save alone
