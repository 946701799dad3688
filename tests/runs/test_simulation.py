import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import seglab
from seglab.runs.article import simulate_as_article
from seglab.runs.settings import Settings
from seglab.runs.simulating import simulate_rows
from seglab.runs.strategies import strategy_choices
from seglab.simulation.allocations import monpa_batch
from seglab.simulation.allocator import Allocator, bytes_in
from seglab.simulation.cards import CARDS, Card, find_card
from seglab.simulation.cpu_formula import tensor_bytes
from seglab.simulation.footprints import MONPA
from seglab.sizes import GIB, MIB, format_size
from seglab.text.rows import Rows


def table_of(lengths):
    return pd.DataFrame({"text": ["字" * length for length in lengths]})


def test_it_needs_neither_torch_nor_monpa():
    code = """
import sys, seglab
for strategy in "chunked", "fast":
    assert seglab.simulate(seglab.sample(), strategy=strategy).fits
assert not {"torch", "monpa"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_all_at_once_overflows_a_t4_where_chunks_and_a_larger_card_do_not():
    df = table_of([200] * 3000)
    failed = seglab.simulate(df, "text", strategy="all_at_once")
    assert (
        not failed.fits
        and failed.memory.failure.needed > CARDS["T4"].usable >= failed.peak_reserved
    )
    assert "not fit on a simulated T4. In batch 1, 3,000 sentences" in repr(failed)
    roomy = seglab.simulate(df, strategy="all_at_once", card="a100")
    assert roomy.fits and roomy.peak_reserved == failed.memory.failure.needed
    chunked = seglab.simulate(df)
    assert chunked.fits and chunked.peak_allocated < chunked.peak_reserved < GIB


@pytest.mark.parametrize(("count", "fits"), [(16, True), (17, False)])
def test_a_cap_counts_segments_weights_and_workspace(count, fits):
    df = table_of([200] * count)
    found = seglab.simulate(df, strategy="all_at_once", memory_limit="128 MiB")
    assert tensor_bytes(found.settings.padding(Rows.of(df.text)))[0] + 9 * MIB < 128 * MIB
    assert found.fits == fits


def test_fast_keeps_under_the_lowest_cap():
    found = seglab.simulate(seglab.sample(), strategy="fast", memory_limit="64 MiB")
    assert found.fits and found.peak_reserved <= 64 * MIB


def test_a_failure_is_placed_in_its_batch():
    found = seglab.simulate(table_of([5] * 40 + [200] * 20), batch_size=20, card="128 MiB")
    assert [batch.longest_row for batch in found.memory.batches] == [0, 20, 40]
    assert "simulated 128 MiB GPU. In batch 3," in repr(found)


@pytest.mark.parametrize("strategy", strategy_choices())
def test_the_pool_has_the_figures_of_the_plot(strategy):
    found = seglab.simulate(seglab.sample().head(10), strategy=strategy, batch_size=8)
    peak, after, emptied = found.pools[:3]
    assert bytes_in(peak, "weights", "workspace", "tensor") == found.peak_allocated
    assert bytes_in(after) == found.peak_reserved
    assert bytes_in(emptied) == found.memory.before.reserved
    assert bytes_in(after, "tensor") == 0
    assert bytes_in(emptied, "workspace") == 8_519_680 + MIB


def test_a_hopper_card_has_a_larger_workspace():
    t4, h100 = (seglab.simulate(table_of([5]), card=name).memory.before for name in ("T4", "H100"))
    assert h100.allocated - t4.allocated == 32 * MIB - 8_519_680


@pytest.mark.parametrize("seed", range(3))
def test_skipping_repeated_shapes_changes_nothing(seed):
    lengths = np.random.default_rng(seed).choice([3, 20, 45, 70], 120)
    found = seglab.simulate(table_of(lengths), batch_size=3)
    allocator = Allocator()
    MONPA.load(allocator, found.card.workspace)
    allocator.empty_cache()
    for batch in found.memory.batches:
        allocator.reset_peaks()
        monpa_batch(allocator, 3, batch.longest + 2)
        assert batch.peak == (allocator.peak_reserved, allocator.peak_allocated)


def test_a_summary_keeps_the_largest_batch_and_never_decides_near_the_limit(monkeypatch):
    df = table_of([*range(1, 40), 150, *range(1, 30)])
    whole = seglab.simulate(df, strategy="per_row").memory
    monkeypatch.setattr(MONPA, "most_shapes", 10)
    monkeypatch.setattr(MONPA, "groups", 5)
    summary = seglab.simulate(df, strategy="per_row").memory
    assert summary.positions[summary.peak_batch] == whole.peak_batch == 39
    assert (len(summary.batches), summary.peak_allocated) == (5, whole.peak_allocated)
    tight = simulate_rows(Rows.of(df.text), Settings.of("per_row"), Card("small", 48 * MIB))
    assert tight.memory.batches == whole.batches


@pytest.mark.parametrize("seed", range(4))
def test_the_largest_batch_size_fits_and_no_larger_one_does(seed):
    pick = np.random.default_rng(seed)
    df, sort = table_of(pick.integers(1, 201, 150)), bool(seed % 2)
    options = {"card": int(pick.integers(64, 300)) * MIB, "sort": sort}
    size = seglab.simulate(df, **options).largest_batch_size
    fits = [seglab.simulate(df, batch_size=size + more, **options).fits for more in range(12)]
    assert fits[0] and not any(fits[1:])


@pytest.mark.parametrize("seed", range(8))
def test_the_pools_picture_has_the_figures_that_the_page_quotes(seed):
    pick = np.random.default_rng(seed)
    df, card = table_of(pick.integers(1, 201, 150)), int(pick.integers(64, 200)) * MIB
    found = seglab.simulate(df, batch_size=int(pick.integers(8, 30)), card=card)
    page, failure = seglab.report(found)._repr_html_(), found.memory.failure
    if not failure:
        assert f"allocated of {format_size(found.peak_reserved)} reserved" in page
        assert f"{format_size(found.peak_allocated)} allocated of" in page
    elif failure.needed:
        assert f"{format_size(failure.needed)} reserved, past the line at" in page
    else:
        assert "ran out" in page and "allocated peak" not in page


def test_the_largest_batch_size_is_all_the_sentences_or_none():
    df = table_of([200] * 5)
    assert seglab.simulate(df, strategy="fast").largest_batch_size == 5
    assert (
        simulate_rows(Rows.of(df.text), Settings.of("cut"), Card("tiny", MIB)).largest_batch_size
        == 0
    )


def test_the_articles_way_reads_an_earlier_runs_reserve_and_misses_the_peak():
    rows = Rows.of(seglab.sample()["text"])
    _, at_once, chunked = simulate_as_article(rows, 100, CARDS["T4"])
    assert chunked.afterwards.reserved >= at_once.memory.peak_reserved
    assert at_once.memory.peak_reserved > 1.9 * chunked.memory.peak_reserved
    assert chunked.afterwards.allocated == at_once.afterwards.allocated < 18 * MIB


@pytest.mark.parametrize("card", ["T5", "", "1 MiB", None])
def test_an_unknown_card_lists_the_known(card):
    with pytest.raises(seglab.SeglabError, match="T4, L4, A100, H100, or a size"):
        find_card(card)
