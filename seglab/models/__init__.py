"""What a batch is given to. Every model follows the protocol in `base`.

`monpa` and the `engine` give words, which `word_check` holds to `monpa.cut`. A user's `function`
or `hugging_face` model gives any results, which `result_check` holds to one text at a time.
`profiling` watches it to learn what `profiled` keeps, and that is all that a saved run has of it.
`hugging_face` loads a name with `pretrained`, and makes its calls with `tokenizer_settings` and
`pipeline_calls`. `changed` is either of those with a `dtype` or a `max_length`, for which
`converting` copies the weights. `choosing` turns a user's arguments into one of them.

`base`, `monpa`, `engine`, `profiled` and `check` import no torch until a batch runs, so that
simulating monpa, opening saved runs and marking them need none.
"""
