"""What the steps of the Vocabulary page share."""

from traitlets import Int

from seglab.panel.host import verbatim
from seglab.panel.notebook import first_version
from seglab.panel.page_state import PageState, result
from seglab.panel.state import COLUMN, MATCHING, ROWS, LabState
from seglab.panel.traits import FileVersion, optional
from seglab.reports import Result
from seglab.vocab import Vocab
from seglab.vocab.corpus import (
    HELD_OUT_SHARE,
    Corpus,
    WordCoverage,
    WordRows,
)
from seglab.wording import Message

# Groups of trait names, for what follows them.
CORPUS = ("words", "held_out")
VOCAB = (*CORPUS, "min_freq", "max_size")
FILES = ("source_file", "target_file")
_FILE_WAYS = ("source_by_monpa", "target_by_monpa")
WAYS = ("data_by_monpa", *_FILE_WAYS)  # monpa, or split at spaces

_SMALL_CORPUS = 25  # rows


class VocabularyState(PageState):
    words_from = optional(str)  # None until the user picks
    source_file = optional(FileVersion, file=True)
    target_file = optional(FileVersion, file=True)
    side = Int(0)
    data_by_monpa = optional(bool)  # None leaves it to a guess
    source_by_monpa = optional(bool)
    target_by_monpa = optional(bool)
    held_out = optional(float)  # None, here and in `min_freq`, suits the number of rows
    min_freq = optional(int)
    max_size = optional(int)
    rows_a_batch = Int(4)

    # The words of each source, and those of them that are in view.
    run_words = optional(WordRows, cleared_by=["runs"])
    data_words: Result[list[WordRows]] | None = result(*ROWS, *MATCHING, "data_by_monpa")
    files_words: Result[list[WordRows]] | None = result(*FILES, *MATCHING, *_FILE_WAYS)
    words = optional(WordRows)
    vocabulary: Result[tuple[WordCoverage, Vocab]] | None = result("words")
    _vocab = optional(Vocab, cleared_by=VOCAB)

    def __init__(self, lab: LabState) -> None:
        super().__init__(lab)
        self._whose = self._sources()
        self.watch(self._forget_ways, (*COLUMN, *FILES))

    def _sources(self) -> list[object]:
        """The column or file that each of `WAYS` applies to. Reading one again changes none."""
        lab, files = self.lab, (self.source_file, self.target_file)
        names = [first_version(str(each)) for each in lab.data.identity]
        column = (*names, str(lab.data.df.columns[lab.column]))
        return [column, *(first_version(file.path) if file else None for file in files)]

    def _forget_ways(self, _: object) -> None:
        before, self._whose = self._whose, self._sources()
        for way, one, other in zip(WAYS, before, self._whose, strict=True):
            if one != other:
                self.set(way, None)

    @property
    def held_out_share(self) -> float:
        if self.held_out is not None:
            return self.held_out
        return 0.0 if self._is_small else HELD_OUT_SHARE

    @property
    def least_count(self) -> int:
        """The `min_freq` in effect. A default of 2 gives the training rows unknown words too."""
        if self.min_freq:
            return self.min_freq
        return 1 if self._is_small else 2

    @property
    def limits(self) -> list[Message]:
        """The limits in effect, for the vocabulary's label."""
        found = [verbatim(f"min_freq={self.least_count}")]
        if self.max_size is not None:
            found.append(verbatim(f"max_size={self.max_size}"))
        if self.held_out_share:
            found.append(Message("vocab_page.share_held_out", share=self.held_out_share))
        return found

    @property
    def corpus(self) -> Corpus:
        assert self.words
        return self.words.corpus(self.held_out_share)

    @property
    def vocab(self) -> Vocab:
        """The vocabulary of the corpus in view, within the limits."""
        if self._vocab is None:
            self._vocab = self.corpus.vocab(min_freq=self.least_count, max_size=self.max_size)
        return self._vocab

    @property
    def _is_small(self) -> bool:
        """Whether there are too few rows to hold some out, or to drop rare words, by default."""
        return len(self.words.rows if self.words else ()) < _SMALL_CORPUS
