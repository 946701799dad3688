"""The Snapshot tab: saving each text's IDs, and checking a tokenizer against saved ones."""

from pathlib import Path
from typing import Any

from seglab.panel.host import verbatim
from seglab.panel.notebook import new_file
from seglab.panel.section import Section
from seglab.panel.state import ROWS
from seglab.panel.tokenizer.state import TokenizerState
from seglab.panel.traits import FileVersion
from seglab.tokens.snapshots import Snapshot, load_snapshot, snapshotting, verifying
from seglab.views.html import muted
from seglab.wording import say


class SnapshotTab(Section[TokenizerState]):
    def build(self) -> Any:
        self.clear_notice_on("tokenizer", *ROWS)
        verify = self.button("token_page.verify", self._verify)
        self.only_if(verify, lambda: self.state.snapshot_file, "snapshot_file")
        path = self.path("token_page.open_snapshot", self._open, "token_page.snapshot_hint")
        upload = self.upload("token_page.upload_snapshot", self._open)
        take = self.button("token_page.take", self._take, primary=True)
        about = self.view(self._about, "snapshot_file")
        controls = self.row(take, verify, about, self.progress)
        return self.column(controls, self.row(path, upload), self.notice, self.result("id_check"))

    def _about(self, lang: str) -> object:
        if not (file := self.state.snapshot_file):
            return muted(say("token_page.about_snapshot", lang))
        return muted(say("token_page.held", lang, name=Path(file.path).name))

    def _take(self) -> None:
        def taken(snapshot: Snapshot) -> None:
            path = snapshot.save(new_file("ids_snapshot.json"))
            self.state.snapshot_file = FileVersion.of(str(path))
            self.offer(path, remark=self.lab.selection.scope)

        self.start(snapshotting(self.state.tokenizer, self.lab.selection.texts), taken)

    def _open(self, path: str) -> None:
        if path:
            self.state.outdate_check()
            load_snapshot(path)  # so that one that fails to open does not replace the held one
            self.state.snapshot_file = FileVersion.of(path)
            self._verify()

    def _verify(self) -> None:
        """Reads the snapshot's file again, since it may have been edited, and checks against it."""
        tokenizer, file = self.state.tokenizer, self.state.snapshot_file
        assert file
        sources = map(verbatim, (tokenizer.name, Path(file.path).name))
        self.measure("id_check", verifying(tokenizer, load_snapshot(file.path)), *sources)
