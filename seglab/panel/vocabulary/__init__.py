"""The Vocabulary page: `source` gets the words, `page` sizes a vocabulary, `batches` pads them."""

from seglab.panel.vocabulary.page import VocabularyPage

__all__ = ["VocabularyPage"]
