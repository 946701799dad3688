"""A model of PyTorch's caching allocator for CUDA, with default settings and one stream.

It takes memory from the GPU in segments, and hands out blocks of them. *Reserved* is the
segments, and *allocated* the blocks in use. docs/simulation.md has the rules.
"""

from bisect import bisect_left, insort
from collections.abc import Iterator
from math import inf
from typing import Literal, NamedTuple

from seglab.sizes import MIB

Use = Literal["weights", "workspace", "tensor", "user", "free"]  # "user": not seglab's
# A picture of the allocator: each segment, as the size and use of each of its blocks.
Pool = tuple[tuple[tuple[int, Use], ...], ...]

_ROUNDING = 512
_LARGEST_SMALL = MIB  # the two sizes of request have separate segments
_SMALL_SEGMENT, _SHARED_SEGMENT = 2 * MIB, 20 * MIB
_OWN_SEGMENT_FROM = 10 * MIB


class Pools(NamedTuple):
    """The pool at several moments of a run."""

    peak: Pool  # when the most is allocated
    after: Pool
    emptied: Pool  # after `empty_cache`
    most_reserved: Pool = ()
    needed: Pool = ()  # the peak of a batch that ran out, in all that it would reserve


class CardIsFull(Exception):
    """Raised where CUDA would raise its out-of-memory error."""


class Block:
    """A stretch of a segment, linked to its neighbours there."""

    __slots__ = ("address", "free_blocks", "next", "previous", "size", "use")

    def __init__(
        self, address: int, size: int, free_blocks: "list[tuple[int, int, Block]]"
    ) -> None:
        self.address, self.size, self.free_blocks = address, size, free_blocks
        self.use: Use = "free"
        self.previous: Block | None = None
        self.next: Block | None = None


class Allocator:
    """Reserves at most `limit` bytes, and starts with the segments of `pool`.

    The driver gives each segment an address above the last or, if `falling`, below it.

    >>> allocator = Allocator()
    >>> block = allocator.allocate(3 * MIB)
    >>> allocator.free(block)
    >>> allocator.allocated // MIB, allocator.reserved // MIB
    (0, 20)
    """

    def __init__(self, limit: float = inf, pool: Pool = (), falling: bool = False) -> None:
        self.limit, self._direction = limit, -1 if falling else 1
        self.allocated = self.reserved = self.peak_allocated = self.peak_reserved = 0
        self.segments: list[Block] = []  # the first block of each
        self.segments_opened = 0
        # Each is sorted by size and then address.
        self._small: list[tuple[int, int, Block]] = []
        self._large: list[tuple[int, int, Block]] = []
        for blocks in pool:
            self._restore(blocks)
        self.reset_peaks()

    def allocate(self, size: int, use: Use = "tensor") -> Block:
        """Takes the front of the smallest free block that fits, or opens a segment."""
        size = -(-size // _ROUNDING) * _ROUNDING
        is_large = size > _LARGEST_SMALL
        free_blocks = self._large if is_large else self._small
        at = bisect_left(free_blocks, (size,))
        block = free_blocks.pop(at)[2] if at < len(free_blocks) else self._open_segment(size)
        if block.size - size > (_LARGEST_SMALL if is_large else 0):
            rest = _split(block, size)
            insort(free_blocks, (rest.size, rest.address, rest))
        block.use = use
        self.allocated += block.size
        if self.allocated > self.peak_allocated:
            self.peak_allocated = self.allocated
        return block

    def free(self, *blocks: Block) -> None:
        """Merges each block with its free neighbours. Nothing goes back to the GPU."""
        for block in blocks:
            self.allocated -= block.size
            block.use, free_blocks = "free", block.free_blocks
            if (after := block.next) and after.use == "free":
                del free_blocks[bisect_left(free_blocks, (after.size, after.address))]
                _merge(block, after)
            if (before := block.previous) and before.use == "free":
                del free_blocks[bisect_left(free_blocks, (before.size, before.address))]
                _merge(before, block)
                block = before
            insort(free_blocks, (block.size, block.address, block))

    def empty_cache(self) -> None:
        """Gives back the segments that are wholly free."""
        for block in [each for each in self.segments if each.use == "free" and not each.next]:
            block.free_blocks.remove((block.size, block.address, block))
            self.segments.remove(block)
            self.reserved -= block.size

    def free_tensors(self) -> None:
        """Frees all but the weights and the workspace, as the end of a failed batch does."""
        blocks = [block for segment in self.segments for block in blocks_of(segment)]
        self.free(*(block for block in blocks if block.use == "tensor"))

    def reset_peaks(self) -> None:
        self.peak_allocated, self.peak_reserved = self.allocated, self.reserved

    def pool(self) -> Pool:
        return tuple(tuple((each.size, each.use) for each in blocks_of(s)) for s in self.segments)

    def _open_segment(self, request: int) -> Block:
        if request <= _LARGEST_SMALL:
            size = _SMALL_SEGMENT
        elif request < _OWN_SEGMENT_FROM:
            size = _SHARED_SEGMENT
        else:
            size = -(-request // _SMALL_SEGMENT) * _SMALL_SEGMENT
        if self.reserved + size > self.limit:
            self.empty_cache()
            if self.reserved + size > self.limit:
                raise CardIsFull
        return self._add_segment(size)

    def _add_segment(self, size: int) -> Block:
        free_blocks = self._small if size == _SMALL_SEGMENT else self._large
        self.segments.append(Block(self._direction * self.segments_opened << 48, size, free_blocks))
        self.segments_opened += 1
        self.reserved += size
        self.peak_reserved = max(self.peak_reserved, self.reserved)
        return self.segments[-1]

    def _restore(self, blocks: tuple[tuple[int, Use], ...]) -> None:
        rest = self._add_segment(bytes_in((blocks,)))
        for size, use in blocks:
            block = rest
            if size < block.size:
                rest = _split(block, size)
            # Both count as in use for now, so that `free` merges neither too early.
            block.use = rest.use = "tensor" if use == "free" else use
            self.allocated += size
            if use == "free":
                self.free(block)


def bytes_in(pool: Pool, *uses: Use) -> int:
    """The total size of the blocks with these uses or, with none given, of all blocks."""
    return sum(size for segment in pool for size, use in segment if use in uses or not uses)


def blocks_of(segment: Block) -> Iterator[Block]:
    block: Block | None = segment
    while block:
        yield block
        block = block.next


def _split(block: Block, size: int) -> Block:
    """Shortens the block, and returns the rest."""
    rest = Block(block.address + size, block.size - size, block.free_blocks)
    rest.previous, rest.next = block, block.next
    if block.next:
        block.next.previous = rest
    block.size, block.next = size, rest
    return rest


def _merge(block: Block, following: Block) -> None:
    block.size += following.size
    block.next = following.next
    if following.next:
        following.next.previous = block
