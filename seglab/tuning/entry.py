"""`seglab.tune`: from a DataFrame to a way to batch, for this machine or for a simulated GPU."""

import time
from collections.abc import Hashable

import pandas as pd

from seglab.errors import SeglabError
from seglab.models.choosing import as_model, prepare
from seglab.probes.turns import in_turn
from seglab.progress import finish_with_bar
from seglab.simulation.cards import find_card
from seglab.text.columns import text_columns
from seglab.tuning.records import DEFAULT_SECONDS, Tuning
from seglab.tuning.simulated_records import SimulatedTuning
from seglab.tuning.simulating import simulate_tuning


def tune(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    pair: Hashable | None = None,
    model: object = None,
    dtype: object = None,
    max_length: int | None = None,
    seconds: float = DEFAULT_SECONDS,
    memory_limit: int | str | None = None,
    device: str = "auto",
    card: str | int | None = None,
) -> Tuning | SimulatedTuning:
    """Find the best way to batch this column: sorted or not, and by size or by token budget.

    The result's `options` are keywords for `run`, `simulate` and `apply`: the simplest way within
    noise of the fastest. Its `batch_size` is the best size for the rows in their own order. Both
    have been run on their worst batches, and checked against one sentence at a time.

    Args:
        pair: A second column, as `run` takes it.
        model: Your own in place of monpa, as `run` takes it. Loading it is outside the budget.
        dtype, max_length: For that model, as `run` takes them. They are not among the `options`.
        seconds: The time budget, however large the data.
        memory_limit: Such as "512 MiB". The recommendation uses at most 80% of it.
        card: A GPU to simulate, as `simulate` takes it. Then nothing is timed or checked, no budget
            is needed, and the answer is the simplest past the bend of the estimated speed.
    """
    if card is not None and device != "auto":
        raise SeglabError("tune.card_and_device", card=card, device=device)
    chosen = as_model(model, dtype=dtype, max_length=max_length)
    started = time.perf_counter()
    rows = chosen.rows_of(*text_columns(df, column, pair))
    if card is not None:
        found = find_card(card)
        return simulate_tuning(*prepare(chosen, rows), found, memory_limit, started=started)

    # Both import torch, which simulating monpa does without.
    from seglab.probes.context import RunContext
    from seglab.tuning.search import measure_tuning

    context = RunContext.on(device)
    spent = time.perf_counter() - started
    rows, prepared = prepare(chosen, rows, context.device)
    steps = measure_tuning(
        rows,
        context,
        prepared,
        seconds=seconds,
        memory_limit=memory_limit,
        started=time.perf_counter() - spent,
    )
    return finish_with_bar(in_turn(steps))
