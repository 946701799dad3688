"""Sentences to words, on the weights of the installed monpa. docs/engine.md is the reference.

In reading order: `segmenter` feeds `batches` to the `tagger`, which runs an encoder and a Viterbi
(`packed_encoder` and `pruned_viterbi` on a CPU, `padded_encoder` and `viterbi` on a GPU) and
settles near `ties`. Only `monpa_door` imports monpa, and only `weights` knows its checkpoint.
"""
