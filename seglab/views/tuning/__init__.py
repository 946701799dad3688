"""A tuning as a sentence, figures and curves: `measured` or `simulated`, on shared `axes`."""
