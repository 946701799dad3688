"""Records to HTML, charts and plain text. Nothing here knows about widgets."""
