"""Sentences to words, on the weights of the installed monpa. docs/engine.md is the reference.

In reading order: `segmenter` applies `rules`, with a `dictionary` that `userdict` reads, around
the `tagger`. That runs an encoder (`packed_encoder` with its `kernels` on a CPU, `padded_encoder`
in `gpu_batches` on a GPU), then the `viterbi`, and settles near `ties`. Only
`monpa_adapter` imports monpa, and only `weights` knows its checkpoint.
"""
