"""What the Tokenizer page and its tabs share."""

from dataclasses import replace

from traitlets import Bool, Instance, Unicode, default

from seglab.panel.page_state import PageState, result
from seglab.panel.state import MATCHING, ROWS
from seglab.panel.traits import FileVersion, optional
from seglab.reports import Result
from seglab.tokens.pipeline import EXAMPLE
from seglab.tokens.racing import DEFAULT_OTHER_VERSION, Race
from seglab.tokens.records import Speed
from seglab.tokens.snapshots import IdCheck
from seglab.tokens.tokenizer import Tokenizer, load
from seglab.tokens.words import Coverage
from seglab.wording import Message


class TokenizerState(PageState):
    tokenizer = Instance(Tokenizer)
    training_scope = optional(Message, cleared_by=["tokenizer"])  # if it saw part of the data
    sentence = Unicode(EXAMPLE)
    tab = Unicode("stages")
    coverages: Result[list[Coverage]] | None = result(*ROWS, *MATCHING)
    speed: Result[Speed] | None = result(*ROWS, "tokenizer", "device")
    race: Result[Race] | None = result(*ROWS, "tokenizer", "other_version")
    other_version = Unicode(DEFAULT_OTHER_VERSION)
    shows_history = Bool(False)
    tokenizer_file = optional(FileVersion, file=True)  # if it was opened from one
    snapshot_file = optional(FileVersion, file=True)
    id_check: Result[IdCheck] | None = result("tokenizer", "snapshot_file")

    @default("tokenizer")
    def _starter(self) -> Tokenizer:
        return load()

    def outdate_check(self) -> None:
        """Call before opening a file, or a failure would leave the old verdict looking current."""
        if self.id_check:
            self.id_check = replace(self.id_check, inputs=None)
