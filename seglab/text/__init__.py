"""Files to rows to sentences, and back."""
