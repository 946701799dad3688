"""`Field`: turns a column's texts into words and a tensor of IDs, and IDs back into words."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, dropwhile, groupby, repeat, takewhile
from typing import Any, Literal

import numpy as np
import torch

from seglab.engine.segmenter import Segmenter
from seglab.errors import SeglabError, whole_number
from seglab.progress import Progress, Steps, finish_with_bar
from seglab.text.batches import Integers
from seglab.text.cells import cells_of, texts_of
from seglab.text.filters import stop_word_set
from seglab.vocab.legacy import ANY, torchtext_options
from seglab.vocab.vocabulary import Vocab, ranked, words_kept
from seglab.wording import Message

Device = str | torch.device | None

_SPLIT = list, tuple, np.ndarray  # cells that already hold words
_CHARACTERS_A_STEP = 16_000


# Methods return `Any` where the options decide the type: `include_lengths` makes a pair.
@dataclass(kw_only=True, eq=False)
class Field:
    """Text -> words -> padded words -> IDs.

    >>> field = Field(eos_token="<eos>", batch_first=True)
    >>> rows = field.preprocess_batch(["a rose is a rose", "a daisy"])
    >>> field.build_vocab(rows, min_freq=2)
    >>> field.process(rows)
    tensor([[3, 4, 0, 3, 4, 2],
            [3, 0, 2, 1, 1, 1]])

    Args:
        tokenize: "monpa", a `Segmenter`, or a function from text to words. By default `str.split`.
        sequential: False for a label: one token an example, neither split nor padded.
        use_vocab: False where the values are whole numbers already, such as labels.
        fix_length: The length of every row, counting `init_token` and `eos_token`.
        truncate_first: Whether a row over `fix_length` loses its start, not its end.
        include_lengths: Whether rows and tensors come with their lengths before padding.
        batch_first: Whether tensors are [batch, time], not [time, batch].
    """

    tokenize: Literal["monpa"] | Segmenter | Callable[[str], Iterable[str]] | None = None
    sequential: bool = True
    use_vocab: bool = True
    lower: bool = False
    stop_words: Iterable[str] | None = None
    init_token: str | None = None
    eos_token: str | None = None
    pad_token: str | None = "<pad>"
    unk_token: str | None = "<unk>"
    fix_length: int | None = None
    pad_first: bool = False
    truncate_first: bool = False
    include_lengths: bool = False
    batch_first: bool = False

    def __post_init__(self) -> None:
        named = self.tokenize in (None, "monpa")
        if not (named or isinstance(self.tokenize, Segmenter) or callable(self.tokenize)):
            raise SeglabError("vocab.no_such_tokenizer", value=self.tokenize)
        if self.stop_words is not None:
            self.stop_words = stop_word_set(self.stop_words)
        if not self.sequential:
            self.pad_token = None
        self._most_words()
        self._vocab: Vocab | None = None
        self._limits: dict[str, int] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fills in what an older pickle lacks."""
        vars(self).update({"use_vocab": True, "_limits": {}} | state)

    @property
    def specials(self) -> list[str]:
        """The special tokens, in the order of their IDs."""
        return _present(self.unk_token, self.pad_token, self.init_token, self.eos_token)

    @property
    def vocab(self) -> Vocab:
        if self._vocab is None:
            raise SeglabError("vocab.not_built")
        return self._vocab

    @vocab.setter
    def vocab(self, vocab: Vocab) -> None:
        self._vocab, self._limits = self._with_specials(vocab), {}

    @property
    def limits(self) -> dict[str, int]:
        """The `min_freq` and any `max_size` of `build_vocab`. A loaded vocabulary has none."""
        return self._limits

    def preprocess(self, x: Any) -> Any:
        """Split, lower-case, drop stop words. A list counts as already split."""
        return self.preprocess_batch([x])[0]

    def preprocess_batch(self, texts: Iterable[Any]) -> list[Any]:
        """`preprocess` for many texts, which monpa segments much faster together."""
        cells = cells_of(texts)
        if not self.sequential:
            labels = list(map(_text_of, cells))
            return [label.lower() for label in labels] if self.lower else labels
        split = iter(self._split([_text_of(c) for c in cells if not isinstance(c, _SPLIT)]))
        rows = [texts_of(cell) if isinstance(cell, _SPLIT) else next(split) for cell in cells]
        if self.lower:
            rows = [list(map(str.lower, row)) for row in rows]
        if stop_words := self.stop_words:
            rows = [[word for word in row if word not in stop_words] for row in rows]
        return rows

    @torchtext_options(vectors=None, unk_init=ANY)
    def build_vocab(
        self,
        *sources: Iterable[Any],
        min_freq: int = 1,
        max_size: int | None = None,
        specials: Iterable[str] = (),
    ) -> None:
        """Count the words of datasets, or of lists of words, and set `vocab`.

        Args:
            min_freq: The least a word must be seen to get an ID.
            max_size: The most words to keep, not counting special tokens.
            specials: More tokens to put before the words, such as "<mask>".
        """
        if isinstance(specials, str):
            raise SeglabError("vocab.not_a_word_list", name="specials")
        freqs: Counter[str] = Counter()
        for source in sources:
            rows = source.rows_for(self) if hasattr(source, "rows_for") else source  # a Dataset
            freqs.update(chain.from_iterable(word_lists(rows)) if self.sequential else iter(rows))
        first = _present(*self.specials, *specials)
        words = [word for word in ranked(freqs) if word not in first]
        kept = words[: words_kept(words, freqs, min_freq, max_size)]
        self.vocab = Vocab(first + kept, freqs=freqs, unk_token=self.unk_token)
        self._limits = {"min_freq": min_freq} | ({} if max_size is None else {"max_size": max_size})

    def pad(self, minibatch: Iterable[Any]) -> Any:
        """Rows of one length: init, words, eos, pads. With `include_lengths`, (rows, lengths)."""
        if not self.sequential:
            return list(minibatch)
        rows = word_lists(minibatch)
        if (most := self._most_words()) is not None:
            if self.truncate_first:
                rows = [row[max(0, len(row) - most) :] for row in rows]
            else:
                rows = [row[:most] for row in rows]
        init, eos = _present(self.init_token), _present(self.eos_token)
        marked = [[*init, *row, *eos] for row in rows]
        lengths = list(map(len, marked))
        width = self.fix_length or max(lengths, default=0)
        if self.pad_token is None and min(lengths, default=width) < width:
            raise SeglabError("vocab.no_pad_token")
        padded = []
        for row in marked:
            pads = [self.pad_token] * (width - len(row))
            padded.append([*pads, *row] if self.pad_first else [*row, *pads])
        return (padded, lengths) if self.include_lengths else padded

    def numericalize(self, arr: Any, device: Device = None) -> Any:
        """What `pad` returned, as int64 IDs. With `include_lengths`, (IDs, lengths)."""
        if not self.sequential:
            return torch.as_tensor(self._ids(arr), device=device)
        if self.include_lengths and not (isinstance(arr, tuple) and len(arr) == 2):
            raise SeglabError("vocab.lengths_missing")
        rows = word_lists(arr[0] if self.include_lengths else arr)
        widths = set(map(len, rows)) or {0}
        if len(widths) > 1:
            raise SeglabError("vocab.ragged", shortest=min(widths), longest=max(widths))
        ids = self._ids(chain.from_iterable(rows)).reshape(len(rows), *widths)  # [B, T]
        tensor = torch.as_tensor(ids if self.batch_first else ids.T.copy(), device=device)
        if self.include_lengths:
            return tensor, torch.tensor(arr[1], dtype=torch.int64, device=device)
        return tensor

    def process(self, batch: Iterable[Any], device: Device = None) -> Any:
        """`pad`, then `numericalize`. It serves as a `DataLoader`'s `collate_fn`."""
        return self.numericalize(self.pad(batch), device)

    def denumericalize(self, ids: Any, *, strip: bool = False) -> list[Any]:
        """IDs as words: a list of words for each example, or one list for a 1-D tensor.

        Args:
            strip: Whether to drop pads and `init_token`, and to stop at `eos_token`.
        """
        with_lengths = self.include_lengths and isinstance(ids, tuple)
        tensor = torch.as_tensor(ids[0] if with_lengths else ids)
        if tensor.ndim not in (1, 2) or (tensor.numel() and tensor.is_floating_point()):
            raise SeglabError("vocab.not_ids", shape=list(tensor.shape), dtype=tensor.dtype)
        if tensor.ndim == 1:
            return self._words(tensor.tolist(), strip)
        rows = tensor if self.batch_first else tensor.T
        return [self._words(row, strip) for row in rows.tolist()]

    def _most_words(self) -> int | None:
        """How many words fit in a row."""
        if self.fix_length is None:
            return None
        marks = sum(token is not None for token in (self.init_token, self.eos_token))
        if whole_number("fix_length", self.fix_length) < marks:
            raise SeglabError("vocab.fix_length_too_small", value=self.fix_length, least=marks)
        return self.fix_length - marks

    def _split(self, texts: list[str]) -> list[list[str]]:
        if (tokenize := self.tokenize) is None:
            return list(map(str.split, texts))
        if callable(tokenize):
            return [list(tokenize(text)) for text in texts]
        if not texts:
            return []  # without loading the model
        segmenter = tokenize if isinstance(tokenize, Segmenter) else Segmenter()
        return finish_with_bar(segment_texts(texts, segmenter))

    def _with_specials(self, vocab: Vocab) -> Vocab:
        for token in self.specials:
            if token not in vocab:
                raise SeglabError("vocab.special_missing", token=token)
        return vocab

    def _ids(self, words: Iterable[str]) -> Integers:
        if not self.use_vocab:
            return np.fromiter(map(_number, words), np.int64)
        stoi = self._with_specials(self.vocab).stoi  # one may have been set since it was built
        if stoi.unknown is not None and self.sequential:
            return np.fromiter(map(stoi.get, words, repeat(stoi.unknown)), np.int64)
        try:
            return np.fromiter(map(stoi.__getitem__, words), np.int64)
        except KeyError as error:
            raise SeglabError("vocab.no_unk_token", word=error.args[0]) from None

    def _words(self, ids: list[int], strip: bool) -> list[str]:
        itos = self.vocab.itos
        for number in ids:
            if not 0 <= number < len(itos):
                raise SeglabError("vocab.no_such_id", id=number, last=len(itos) - 1)
        words = [itos[number] for number in ids]
        if not strip:
            return words
        # Leading marks go first, because one token may serve as pad, init and eos alike.
        marks = (self.pad_token, self.init_token)
        body = takewhile(lambda word: word != self.eos_token, dropwhile(marks.__contains__, words))
        return [word for word in body if word not in marks]


Field.__init__ = torchtext_options(  # type: ignore[method-assign]
    dtype=torch.long, preprocessing=None, postprocessing=None, is_target=ANY, tokenizer_language=ANY
)(Field.__init__)


def _number(word: str) -> int:
    try:
        return int(_text_of(word))
    except ValueError:
        raise SeglabError("vocab.not_a_number", word=word) from None


def _present(*tokens: str | None) -> list[str]:
    return [token for token in dict.fromkeys(tokens) if token is not None]


def _text_of(cell: Any) -> str:
    return (cell if isinstance(cell, str) else "".join(texts_of(cell))).rstrip("\n")


def word_lists(rows: Iterable[Any]) -> list[Sequence[str]]:
    """The rows, checked to be lists: a text would pass for a list of its characters."""
    lists = list(rows)
    for row in lists:
        if isinstance(row, str) or not hasattr(row, "__len__"):
            raise SeglabError("vocab.not_words", value=repr(row)[:40])
    return lists


def without_blanks(words: Iterable[str]) -> list[str]:
    """The words stripped, and no blank ones: monpa's spaces would often rank first.

    >>> without_blanks(["在", " ", " New York"])
    ['在', 'New York']
    """
    return [word for word in map(str.strip, words) if word]


def segment_texts(texts: Sequence[str], segmenter: Segmenter) -> Steps[list[list[str]]]:
    offsets = list(accumulate(map(len, texts), initial=0))
    words: list[list[str]] = []
    seconds = 0.0
    for _, step in groupby(range(len(texts)), lambda at: offsets[at] // _CHARACTERS_A_STEP):
        yield Progress(Message("vocab.segmenting"), offsets[len(words)], offsets[-1], seconds)
        start = time.perf_counter()
        words += map(without_blanks, segmenter.cut_batch(texts[at] for at in step))
        seconds += time.perf_counter() - start
    return words
