"""The tab with the current settings as code."""

from seglab.panel.desk import Desk
from seglab.panel.screen import Label
from seglab.panel.section import Section
from seglab.views.code import command, monpa_code, python_code
from seglab.views.html import code_block, muted
from seglab.wording import say


class CodeTab(Section):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk.screen)
        self._desk = desk
        forms: dict[str, Label] = {
            form: f"batching.code_{form}" for form in ("python", "monpa", "command")
        }
        self._form = self.choice(forms, lambda _: self.refresh())
        hint = self.view(lambda lang: muted(say("batching.code_hint", lang)))
        self._code = self.view()
        self.widget = self.column(self.row(self._form, hint), self.notice, self._code)

    def refresh(self) -> None:
        desk, form = self._desk, self._form.value
        if form == "monpa":
            code = monpa_code(desk.origin, desk.settings)
        else:
            write = command if form == "command" else python_code
            code = write(desk.origin, desk.settings, repeats=desk.repeats)
        self._code.draw(
            lambda lang: code_block(code) if code else muted(say(f"batching.no_{form}", lang))
        )
