"""Making a profile of a user's function from a few real calls. docs/models.md has the rules.

`study` chooses the calls, and `watching` makes each under a `recorder`, with its `safeguards`.
`token_counts` stops calls early, where `side_effects` allows, to count each text's tokens.
`solving` turns the recordings into a `simulation.profile.Profile`, and proves it.
`versions` digests all that the function has `references` to, which tells when it was edited.
`caches` looks among those for stored answers.

The function is only ever given the user's own whole texts, and every value that it sees is true.
"""
