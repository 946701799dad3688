import gzip
import json
from itertools import pairwise

import pytest
from folders import SHARED
from hypothesis import given, settings
from hypothesis import strategies as st

from seglab.simulation.allocations import MONPA_WEIGHTS
from seglab.simulation.allocator import Allocator, Block, CardIsFull, blocks_of
from seglab.sizes import MIB

TRACES = [f"{size}_{kind}" for size in (128, 256, 512, 1024) for kind in ("inference", "training")]


def as_recorded(segments, live):
    """An allocator in the state at which a recording starts, and its live blocks by address."""
    allocator, blocks = Allocator(), {}
    for start, size, pool in segments:
        free_blocks = allocator._small if pool == "small" else allocator._large
        inside = {at: length for at, length in live if start <= at < start + size}
        edges = sorted({start, start + size, *inside, *(at + inside[at] for at in inside)})
        chain = [Block(at, end - at, free_blocks) for at, end in pairwise(edges)]
        for block, following in pairwise(chain):
            block.next, following.previous = following, block
        for block in chain:
            block.use = "tensor"
        allocator.segments.append(chain[0])
        allocator.reserved += size
        allocator.allocated += size
        blocks |= {block.address: block for block in chain if block.address in inside}
        allocator.free(*(block for block in chain if block.address not in inside))
    return allocator, blocks


@pytest.mark.parametrize("name", TRACES)
def test_it_reserves_what_a_real_card_did(name):
    path = SHARED / "traces" / f"{name}.json.gz"
    if not path.exists():
        pytest.skip("needs the recordings in ../shared/traces")
    trace = json.loads(gzip.decompress(path.read_bytes()))
    allocator, blocks = as_recorded(trace["segments"], trace["live"])
    for kind, address, *size in trace["events"]:
        if kind == "segment":  # the driver chooses where, which decides between equal blocks
            allocator._next_address = address
        elif kind == "alloc":
            blocks[address] = allocator.allocate(*size)
        else:
            allocator.free(blocks.pop(address))
    assert allocator.reserved == trace["reserved"]
    assert allocator.allocated == pytest.approx(trace["allocated"], abs=MIB)


def test_monpas_weights_come_to_the_articles_figure():
    allocator = Allocator()
    for size in MONPA_WEIGHTS:
        allocator.allocate(size)
    assert allocator.allocated / MIB == 8.8115234375


@pytest.mark.parametrize(
    ("size", "allocated", "reserved"),
    [
        (1, 512, 2 * MIB),
        (MIB, MIB, 2 * MIB),
        (MIB + 1, MIB + 512, 20 * MIB),
        (10 * MIB, 10 * MIB, 10 * MIB),
        (10 * MIB + 1, 10 * MIB + 512, 12 * MIB),
        (11 * MIB, 12 * MIB, 12 * MIB),  # a remainder of 1 MiB is not split off
    ],
)
def test_a_first_request(size, allocated, reserved):
    allocator = Allocator()
    allocator.allocate(size)
    assert (allocator.allocated, allocator.reserved) == (allocated, reserved)


def test_at_the_limit_the_cache_is_emptied_before_it_gives_up():
    allocator = Allocator(40 * MIB)
    allocator.free(allocator.allocate(24 * MIB))
    allocator.allocate(30 * MIB)
    assert allocator.reserved == 30 * MIB
    with pytest.raises(CardIsFull):
        allocator.allocate(2 * MIB)  # which needs a segment of 20


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.tuples(st.integers(1, 2**25), st.booleans()), max_size=40))
def test_blocks_tile_their_segments_and_one_live_block_pins_its_own(requests):
    allocator, kept = Allocator(), []
    for size, frees_the_oldest in requests:
        kept.append(allocator.allocate(size))
        if frees_the_oldest:
            allocator.free(kept.pop(0))
    assert allocator.allocated == sum(block.size for block in kept)
    allocator.empty_cache()
    assert allocator.reserved == sum(size for segment in allocator.pool() for size, _ in segment)
    for segment in allocator.segments:
        assert any(block in kept for block in blocks_of(segment))
        for block, following in pairwise(blocks_of(segment)):
            assert block.address + block.size == following.address
            assert "tensor" in (block.use, following.use)
