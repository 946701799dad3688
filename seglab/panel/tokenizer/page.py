"""The Tokenizer page: a tokenizer, a sentence, and a tab for each thing to do with them."""

from typing import Any

from seglab.panel.section import Section
from seglab.panel.sentence_field import SentenceField
from seglab.panel.state import ROWS, RULES
from seglab.panel.tokenizer.snapshot_tab import SnapshotTab
from seglab.panel.tokenizer.speed_tab import SpeedTab
from seglab.panel.tokenizer.state import TokenizerState
from seglab.panel.tokenizer.tokenizer_step import TokenizerStep
from seglab.reports import present
from seglab.tokens.pipeline import stages
from seglab.tokens.words import Coverage, align, covering


class TokenizerPage(Section[TokenizerState]):
    def build(self) -> Any:
        tabs: dict[str, type[Section[TokenizerState]]] = {
            "stages": PipelineTab,
            "words": BesideMonpaTab,
            "speed": SpeedTab,
            "snapshot": SnapshotTab,
        }
        names = self.tabs({name: f"token_page.{name}" for name in tabs}, "tab")
        return self.column(
            self.part(TokenizerStep),
            self.step(3, "panel.sentence", SentenceField(self, "sentence"), self.notice),
            self.row(names, cls="sl-tab-row"),
            self.switch("tab", tabs),
        )


class PipelineTab(Section[TokenizerState]):
    def build(self) -> Any:
        return self.column(self.notice, self.view(self._stages, "tokenizer", "sentence"))

    def _stages(self, lang: str) -> object:
        return present(stages(self.state.tokenizer, self.state.sentence), lang).html


class BesideMonpaTab(Section[TokenizerState]):
    def build(self) -> Any:
        self._by_tokenizer: dict[str, Coverage] = {}
        self.clear_notice_on("tokenizer", *ROWS, *RULES)
        cover = self.button("token_page.cover", self._cover)
        return self.column(
            self.view(self._alignment, "tokenizer", "sentence", *RULES),
            self.row(cover, self.hint("token_page.about_cover"), self.progress),
            self.notice,
            self.result("coverages"),
        )

    def _alignment(self, lang: str) -> object:
        aligned = align(self.state.tokenizer, self.state.sentence, **self.lab.monpa)
        return present(aligned, lang).html

    def _cover(self) -> None:
        state, lab = self.state, self.lab

        def covered(coverage: Coverage) -> None:
            earlier = self._by_tokenizer if state.current("coverages") else {}
            self._by_tokenizer = earlier | {state.tokenizer.fingerprint: coverage}
            state.keep("coverages", list(self._by_tokenizer.values()))

        texts = lab.selection.texts
        self.start(covering(state.tokenizer, texts, **lab.monpa), covered)
