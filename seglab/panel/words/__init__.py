"""The Words page: tags, scores, and the user dictionary."""
