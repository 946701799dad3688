"""The Batching page: a strategy, its runs, and the tabs that show them."""
