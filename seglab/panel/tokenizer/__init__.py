"""The Tokenizer page: a step that gets a tokenizer, and a tab for each thing to do with it."""

from seglab.panel.tokenizer.page import TokenizerPage

__all__ = ["TokenizerPage"]
