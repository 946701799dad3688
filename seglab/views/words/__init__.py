"""The Words page's sentence, scores and dictionary."""
