"""`seglab.tune`: from a DataFrame to a batch size, for this machine or for a simulated GPU."""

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
from seglab.tuning.simulating import simulate_sizes


def tune(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    pair: Hashable | None = None,
    model: object = None,
    seconds: float = DEFAULT_SECONDS,
    memory_limit: int | str | None = None,
    device: str = "auto",
    card: str | int | None = None,
) -> Tuning | SimulatedTuning:
    """Find the batch size for the "chunked" strategy, on samples of this column.

    The result's `batch_size` is the smallest within noise of the fastest. It has been run on the
    longest sentences and checked against `monpa.cut`.

    Args:
        pair: A second column, as `run` takes it.
        model: Your own in place of monpa, as `run` takes it. Loading it is outside the budget.
        seconds: The time budget, however large the data.
        memory_limit: Such as "512 MiB". The recommendation uses at most 80% of it.
        card: A GPU to simulate, as `simulate` takes it. Then nothing is timed or checked, no budget
            is needed, and `batch_size` is the smallest past the bend of the estimated speed.
    """
    if card is not None and device != "auto":
        raise SeglabError("tune.card_and_device", card=card, device=device)
    chosen = as_model(model)
    started = time.perf_counter()
    rows = chosen.rows_of(*text_columns(df, column, pair))
    if card is not None:
        found = find_card(card)
        return simulate_sizes(*prepare(chosen, rows), found, memory_limit, started=started)

    # Both import torch, which simulating monpa does without.
    from seglab.probes.context import RunContext
    from seglab.tuning.search import find_batch_size

    context = RunContext.on(device)
    spent = time.perf_counter() - started
    rows, prepared = prepare(chosen, rows, context.device)
    steps = find_batch_size(
        rows,
        context,
        prepared,
        seconds=seconds,
        memory_limit=memory_limit,
        started=time.perf_counter() - spent,
    )
    return finish_with_bar(in_turn(steps))
