"""Sentences to words, on the weights of the installed monpa."""
