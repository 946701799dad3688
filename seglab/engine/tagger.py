"""One batch of sentences to their tag paths: encode, decode, and settle the near ties."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from seglab.engine import gpu_batches, ties
from seglab.engine.alphabet import Alphabet, Ids
from seglab.engine.devices import CatchOutOfMemory, memory_held, out_of_memory_error
from seglab.engine.kernels import has_fast_int8
from seglab.engine.monpa_adapter import copy_model
from seglab.engine.packed_encoder import PackedEncoder
from seglab.engine.padded_encoder import PaddedEncoder
from seglab.engine.stages import end_stage
from seglab.engine.threads import on_workers, worker_count
from seglab.engine.ties import Floats
from seglab.engine.viterbi import Decode, Lattice, PrunedViterbi, Transitions, Viterbi
from seglab.engine.weights import Weights, monpa_emissions
from seglab.errors import warn
from seglab.text.characters import visible
from seglab.wording import Message

_PACK_TOKENS = 800  # a worker's activations stay in cache
_LEAST_PACK_TOKENS = 64
_TOKENS_PER_WORKER = 6_000  # about a second or two of work between chances to stop
_MOST_CPU_TOKENS = 32_000
_CPU_PER_TOKEN = 12_000  # bytes, with enough for the workers' own buffers

_LOADING = threading.Lock()
_loaded: dict[tuple[torch.device, bool], "Tagger"] = {}


class Decoded(NamedTuple):
    """One sentence's tags, from [CLS] to [SEP].

    `leads` has one margin before each character and one after the last: the score of the best
    path with a word boundary there, minus that of the best path without one.
    """

    path: Ids
    leads: Floats | None


class Tagger:
    """The model on one device. It holds nothing that changes, so threads can share it."""

    def __init__(self, device: torch.device, *, draft: bool = False) -> None:
        model = copy_model()
        weights = Weights.of(model.network)
        self.device, self.draft = device, draft
        before = memory_held(device)
        self.alphabet = Alphabet(model.character_ids, model.tag_names)
        self._weights, self._forward = weights, _Decoder(Transitions.of(weights), device, draft)
        self.host_viterbi = self._forward.on_host
        self.encoder: PackedEncoder | PaddedEncoder
        if device.type == "cpu":  # on a worker, so that its kernels are timed as they will run
            [self.encoder] = on_workers(partial(PackedEncoder, draft=draft), [weights])
        else:
            self.encoder = PaddedEncoder(weights, device, draft=draft)
        self.network = model.network if draft else model.network.to(device)  # for near ties
        if device.type != "cpu":  # cuBLAS takes its workspace at its first call
            self._encode([self.alphabet.ids("")], 0)
        # On a GPU, the bytes that stay between batches.
        self.resident = max(
            now - then for now, then in zip(memory_held(device), before, strict=True)
        )
        self._process = os.getpid()
        # Threads take turns on a GPU: they share one memory budget, and MPS crashes otherwise.
        self._lock = nullcontext() if device.type == "cpu" else threading.Lock()

    def capacity(self, memory_limit: int) -> int:
        """The size of one batch, in the units of `cost`."""
        if isinstance(self.encoder, PackedEncoder):
            most = min(_MOST_CPU_TOKENS, memory_limit // _CPU_PER_TOKEN)
            return min(_TOKENS_PER_WORKER * worker_count(), most)
        return gpu_batches.capacity(memory_limit, self.resident)

    def cost(self, sentence: str) -> int:
        """A sentence's share of a batch: tokens on a CPU, the decoder's bytes on a GPU."""
        if isinstance(self.encoder, PackedEncoder):
            return len(sentence) + 2
        return gpu_batches.cost(len(sentence))

    def paths(
        self, sentences: Sequence[str], *, pos: bool, capacity: int, leads: bool = False
    ) -> list[Decoded]:
        """Each sentence's tags. Without `pos`, only the word boundaries are sure to be monpa's."""
        find = partial(self._paths, pos=pos, capacity=capacity, leads=leads)
        if os.getpid() != self._process:
            # A forked thread would wait for ever on the OpenMP threads that it left behind.
            return on_workers(find, [sentences])[0]
        with self._lock:
            return find(sentences)

    @torch.inference_mode()
    def is_near_tie(self, sentence: str) -> bool:
        """Whether rounding alone could change the words that monpa finds in this sentence."""
        with self._lock:
            ids = torch.from_numpy(self.alphabet.ids(visible(sentence))).to(self.device)
            lattice = self._forward([len(ids)])(_level(monpa_emissions(self.network, ids)))
            return self._sure_paths(lattice, [len(ids)], pos=False)[0] is None

    @torch.inference_mode()
    def _paths(
        self, sentences: Sequence[str], *, pos: bool, capacity: int, leads: bool
    ) -> list[Decoded]:
        order = sorted(range(len(sentences)), key=lambda at: -len(sentences[at]))
        ids = [self.alphabet.ids(sentences[at]) for at in order]
        lengths = [len(each) for each in ids]
        end_stage("ids")
        with torch.autocast(self.device.type, enabled=False):
            # First, so that the Viterbi's kernels are launched while a GPU is still encoding.
            decode = self._forward(lengths)
            emissions = self._encode(ids, capacity)
            end_stage("encoder")
            lattice = decode(_level(emissions))
            found = self._leads(emissions, lattice, lengths) if leads else [None] * len(ids)
            paths = self._sure_paths(lattice, lengths, pos)
            del decode, emissions, lattice  # so that settling adds nothing to the peak
            # On the caller's thread, whose thread count is part of how monpa.cut rounds.
            decoded = [
                Decoded(self._settle(each) if path is None else path, own)
                for each, path, own in zip(ids, paths, found, strict=True)
            ]
        end_stage("viterbi")
        return [decoded[rank] for rank in np.argsort(order)]

    def _encode(self, ids: list[Ids], capacity: int) -> Tensor:
        if isinstance(self.encoder, PaddedEncoder):
            return self.encoder(ids, capacity)
        packs = list(_packs(ids, worker_count()))
        # Too little to share out, so torch's own threads split each matrix. That changes the
        # rounding, which a draft has no way to settle.
        if len(packs) == 1 and not self.draft:
            return self.encoder(ids)
        return torch.cat(on_workers(self.encoder, packs))

    @cached_property
    def _backward(self) -> "_Decoder":
        return _Decoder(Transitions.mirrored(self._weights), self.device, self.draft)

    def _leads(
        self, emissions: Tensor, lattice: Lattice, lengths: list[int]
    ) -> list[Floats | None]:
        edges = list(pairwise(accumulate(lengths, initial=0)))
        emissions = emissions.to(lattice.scores.device)
        mirror = torch.cat([torch.arange(end - 1, start - 1, -1) for start, end in edges])
        mirror = mirror.to(emissions.device)
        after = self._backward(lengths)(emissions[mirror]).scores[mirror]
        best = after.add_(lattice.scores).sub_(emissions)  # of the paths with each tag there
        starts = torch.from_numpy(self.alphabet.starts_word).to(best.device)
        leads = best.masked_fill(~starts, -torch.inf).amax(dim=1)
        found = leads.sub_(best.masked_fill_(starts, -torch.inf).amax(dim=1)).cpu().numpy()
        return [found[start + 1 : end] for start, end in edges]

    def _sure_paths(self, lattice: Lattice, lengths: list[int], pos: bool) -> list[Ids | None]:
        """Each sentence's path, or None where rounding could have chosen it."""
        tags, gaps = lattice.path.cpu().numpy(), lattice.gaps.cpu().numpy()
        into, starts_word = self.host_viterbi.into, self.alphabet.starts_word
        paths: list[Ids | None] = []
        for start, end in pairwise(accumulate(lengths, initial=0)):
            path, near = tags[start:end].copy(), ties.near_ties(gaps[start:end])
            unsure = len(near) > 0 and not self.draft
            if unsure and not pos:
                scores = lattice.scores[start:end].cpu().numpy()
                unsure = ties.rival_moves_a_boundary(path, near, scores, into, starts_word)
            paths.append(None if unsure else path)
        return paths

    def _settle(self, ids: Ids) -> Ids:
        """The path as monpa's own network finds it, for a sentence with a near tie."""
        emissions = monpa_emissions(self.network, torch.from_numpy(ids).to(self.device))
        return self.host_viterbi(emissions.cpu(), [len(ids)]).path.numpy().copy()


class _Decoder:
    """The Viterbi that suits a batch: a GPU's own only if there are many sentences."""

    def __init__(self, transitions: Transitions, device: torch.device, draft: bool) -> None:
        self.on_host = PrunedViterbi(transitions, draft)
        on_cpu = device.type == "cpu"
        self._on_device = None if on_cpu else Viterbi(transitions, device)

    def __call__(self, lengths: list[int]) -> Decode:
        if self._on_device and not gpu_batches.decodes_on_host(lengths):
            return self._on_device.prepare(lengths)
        return lambda emissions: self.on_host(emissions.cpu(), lengths)


def _level(emissions: Tensor) -> Tensor:
    """Shifts each token's best score to zero, so that sums along a path lose no digits."""
    return emissions.sub_(emissions.amax(dim=1, keepdim=True))


def tagger_for(device: torch.device, *, draft: bool = False) -> Tagger:
    """The device's tagger, which is loaded on first use."""
    if draft and not can_draft(device):
        warn([Message("engine.no_fast_int8")])
        draft = False
    with _LOADING, CatchOutOfMemory():
        if (device, draft) not in _loaded:
            _loaded[device, draft] = Tagger(device, draft=draft)
        return _loaded[device, draft]
    raise out_of_memory_error(device)


def can_draft(device: torch.device) -> bool:
    return device.type != "cpu" or has_fast_int8()


def unload_taggers(device: torch.device) -> None:
    """Drops the device's taggers from the cache. Work in progress keeps the one that it has."""
    with _LOADING:
        for draft in (False, True):
            _loaded.pop((device, draft), None)


def _packs(sentences: list[Ids], workers: int) -> Iterator[list[Ids]]:
    """Groups of consecutive sentences, smaller toward the end, so the workers finish together."""
    remaining = sum(len(ids) for ids in sentences)
    pack: list[Ids] = []
    tokens = 0
    for ids in sentences:
        wanted = min(_PACK_TOKENS, max(_LEAST_PACK_TOKENS, remaining // (2 * workers)))
        if pack and tokens + len(ids) > wanted:
            yield pack
            pack, remaining, tokens = [], remaining - tokens, 0
        pack.append(ids)
        tokens += len(ids)
    yield pack
