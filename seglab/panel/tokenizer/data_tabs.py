"""The tabs that measure the tokenizer on the data."""

from pathlib import Path

from matplotlib.figure import Figure

from seglab.panel.downloads import keep_upload, new_file
from seglab.panel.screen import show
from seglab.panel.tokenizer.tab import Subject, Tab
from seglab.tokens.racing import USUAL_RIVAL, racing
from seglab.tokens.records import OPERATIONS
from seglab.tokens.results import history
from seglab.tokens.snapshots import Snapshot, load_snapshot, snapshotting, verifying
from seglab.tokens.timing import DEFAULT_REPEATS, timing
from seglab.tokens.tokenizer import LIBRARY_VERSION
from seglab.views.html import muted
from seglab.views.tokens.figures import versions_chart
from seglab.wording import Message, say


class SpeedTab(Tab):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        start = self.button("token_page.time", self._time, primary=True)
        controls = self.row(start, self.hint("token_page.about_speed"), self.progress)
        self.widget = self.column(controls, self.notice, self.result)

    def _time(self) -> None:
        tokenizer, desk = self.subject.tokenizer, self.subject.desk
        steps = timing(tokenizer, desk.data.texts, DEFAULT_REPEATS, str(desk.bench.device))
        self.start(steps, self.present)


class SnapshotTab(Tab):
    _held: Snapshot

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._about_held = self.hint("token_page.about_snapshot")
        self._verify_button = self.button("token_page.verify", self._verify)
        self.screen.enable(self._verify_button, False)
        controls = self.row(
            self.button("token_page.take", self._take, primary=True),
            self.upload("token_page.upload_snapshot", self._upload),
            self._verify_button,
            self._about_held,
            self.progress,
        )
        self.widget = self.column(controls, self.notice, self.result)

    def _take(self) -> None:
        def taken(snapshot: Snapshot) -> None:
            path = snapshot.save(new_file("ids_snapshot.json"))
            self._hold(snapshot, path)
            self.offer(path)

        self.start(snapshotting(self.subject.tokenizer, self.subject.desk.data.texts), taken)

    def _upload(self, name: str, content: bytes) -> None:
        path = keep_upload(name, content)
        self._hold(load_snapshot(path), path)
        self._verify()

    def _hold(self, snapshot: Snapshot, path: Path) -> None:
        self._held = snapshot
        self._about_held.draw(
            lambda lang: muted(
                say("token_page.held", lang, name=path.name, texts=len(snapshot.ids))
            )
        )
        self.result.draw(None)
        self.screen.enable(self._verify_button)

    def _verify(self) -> None:
        self.start(verifying(self.subject.tokenizer, self._held), self.present)


class RaceTab(Tab):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        label = Message("token_page.rival", version=LIBRARY_VERSION)
        self._version = self.text(label, value=USUAL_RIVAL).add_class("sl-version")
        start = self.button("token_page.start_race", self._race, primary=True)
        controls = self.row(self._version, start, self.hint("token_page.about_race"), self.progress)
        self.widget = self.column(controls, self.notice, self.result)

    def _race(self) -> None:
        tokenizer, texts = self.subject.tokenizer, self.subject.desk.data.texts
        self.start(racing(tokenizer, texts, self._version.value, DEFAULT_REPEATS), self.present)


class HistoryTab(Tab):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._buttons = self.row(*self.chart_buttons(self._charts))
        self.widget = self.column(self.result, self._buttons, self.notice)

    def _charts(self, lang: str) -> dict[str, Figure]:
        speeds = history(self.subject.tokenizer).speeds
        return {name: versions_chart(name, speeds, lang) for name in OPERATIONS}

    def refresh(self) -> None:
        super().refresh()
        self.attempt(self._show)

    def _show(self) -> None:
        kept = history(self.subject.tokenizer)
        show(self._buttons, kept.speeds)
        self.present(kept)
