"""The whole job: every row of a table through the fast engine."""
