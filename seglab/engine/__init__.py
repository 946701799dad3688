"""Sentences to words, on the weights of the installed monpa. docs/engine.md is the reference.

In reading order: `segmenter` feeds batches to the `tagger`, which runs an encoder (`packed_encoder`
on a CPU, `padded_encoder` on a GPU), then the `viterbi`, and settles near `ties`. Only
`monpa_adapter` imports monpa, and only `weights` knows its checkpoint.
"""
