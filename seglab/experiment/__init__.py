"""Running strategies, and measuring and checking them."""
