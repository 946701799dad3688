"""The five tabs of the Batching page."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

from matplotlib.figure import Figure

from seglab.engine.devices import resolve_device
from seglab.engine.segmenter import Segmenter
from seglab.panel.batching.export_part import ExportPart
from seglab.panel.batching.stages_part import StagesPart
from seglab.panel.batching.state import MEMORY, SHOWN_RUN, BatchingState
from seglab.panel.batching.strategy_state import SETTINGS
from seglab.panel.host import show, verbatim
from seglab.panel.lab_run import LabRun
from seglab.panel.notebook import new_file, variables
from seglab.panel.section import Section
from seglab.panel.state import DICTIONARY_SWITCHES, MODEL, ROWS, RULES
from seglab.reports import report, simulated_memory
from seglab.runs.article import measure_as_article, simulate_as_article
from seglab.runs.checking import checking
from seglab.runs.pools import measure_pools
from seglab.runs.saved_runs import save_runs
from seglab.runs.simulating import simulate_uncapped
from seglab.simulation.footprints import CannotSimulate
from seglab.views.code import RunOptions, apply_code, command, monpa_code, python_code, segment_code
from seglab.views.html import code_block, muted, side_by_side
from seglab.views.images import inline
from seglab.views.monpa_script import has_script
from seglab.views.runs.memory_charts import pool_chart, simulation_charts
from seglab.views.runs.memory_tables import batches_table
from seglab.views.runs.outputs import differences_view, outputs_table
from seglab.views.runs.plan import plan_chart
from seglab.views.runs.summary import runs_charts
from seglab.views.runs.tables import runs_table
from seglab.views.runs.time_charts import timeline_chart
from seglab.wording import Message, say

_PAGE_ROWS = 5


def _monpas(section: Section[BatchingState], part: Any) -> Any:
    """Hides the part while the user's own model is chosen."""
    return section.only_if(part, lambda: not section.lab.uses_own_model, *MODEL)


class RunsTab(Section[BatchingState]):
    def build(self) -> Any:
        state, lab = self.state, self.lab
        remove = self.link(verbatim(""), lambda: state.remove(state.shown))
        clear = self.link("batching.clear", lambda: state.remove(*range(len(lab.runs))))
        undo = self.link("batching.undo", state.undo)

        def draw() -> None:
            remove.description = say("batching.remove", lab.lang, number=state.shown + 1)
            show(remove, lab.runs)
            show(clear, len(lab.runs) > 1)
            show(undo, state.before_removal)

        self.follow(draw, "lang", "before_removal", *SHOWN_RUN)
        table, others = (
            self.view(each, *SHOWN_RUN, *MEMORY) for each in (self._table, self._others)
        )
        stages_button, stages = self.folded_part("batching.stages", StagesPart, "shows_stages")
        links = self.row(stages_button, remove, clear, undo, others)
        box = self.column(stages)
        for each in stages_button, box:
            self.only_if(each, self._has_stages, *MODEL, *MEMORY, "device")
        return self.column(table, links, self.notice, box)

    def _has_stages(self) -> bool:
        return self.state.is_simulated or not self.lab.uses_own_model

    def _table(self, lang: str) -> object:
        runs = self.state.runs_in_view
        return runs and runs_table(runs, lang, self.state.shown + 1)

    def _others(self, lang: str) -> object:
        numbers, total = list(self.state.runs_in_view), len(self.lab.runs)
        if len(numbers) == total:
            return None
        return muted(say("batching.in_view", lang, first=numbers[0], last=numbers[-1], runs=total))


class WordsTab(Section[BatchingState]):
    """The shown run's differences from `cut`, if it has any, and then its words."""

    def build(self) -> Any:
        self._page = self.number("batching.page", lambda _: words.refresh(), value=1, min=1)
        self._tags = self.checkbox("batching.tags", lambda _: words.refresh())
        self._pages, self._check = self.view(), self.button("batching.check_all", self._check_all)
        to_words = self.link("batching.are_they_right", partial(self.lab.set, "page", "words"))
        self._controls = self.row(self._page, self._pages, self._tags, self._check, to_words)
        self.follow(self._draw, *SHOWN_RUN)
        differences, words = (self.view(f, *SHOWN_RUN) for f in (self._differences, self._words))
        export_button, export = self.folded_part("batching.export", ExportPart, "shows_export")
        top = self.row(self._controls, self.progress, _monpas(self, export_button))
        for each in self._tags, to_words:
            self.only_if(each, lambda: self.state.shown_with_words, *SHOWN_RUN)
        return self.column(top, self.notice, _monpas(self, self.column(export)), differences, words)

    @property
    def _finished(self) -> LabRun | None:
        return shown if (shown := self.state.shown_run) and not shown.run.failure else None

    def _draw(self) -> None:
        show(self._controls, shown := self._finished)
        if shown:
            pages = ceil(len(shown.run.rows) / _PAGE_ROWS)
            self.set(self._page, max=pages)
            self._pages.draw(lambda lang: muted(say("batching.of_pages", lang, pages=pages)))
            show(self._check, shown.context and shown.run.check.checked_rows < len(shown.run.rows))
            for widget in self._page, self._pages.widget:
                show(widget, pages > 1)

    def _differences(self, lang: str) -> object:
        return self._finished and differences_view(self._finished.run, lang)

    def _words(self, lang: str) -> object:
        if not (shown := self._finished):
            return muted(say("batching.no_words", lang))
        positions = range(len(shown.run.rows))[(self._page.value - 1) * _PAGE_ROWS :][:_PAGE_ROWS]
        pseg = None
        if self._tags.value and shown.run.has_words:
            device, draft = self.lab.device_name, not shown.run.model.is_exact
            as_run = Segmenter(
                device=device, userdict=shown.dictionary, draft=draft, match="forced"
            )
            pseg = as_run.pseg_batch
        return outputs_table(shown.run, positions, lang, pseg)

    def _check_all(self) -> None:
        if (shown := self.state.shown_run) and shown.context:
            steps = checking(shown.run, shown.context, "all")
            self.start(steps, lambda run: self.state.update(shown, run=run))


class MemoryTab(Section[BatchingState]):
    """Why reserved is more than allocated: in the shown run or, with no run, for the settings."""

    def build(self) -> Any:
        lab = self.lab
        traits = *SHOWN_RUN, *MEMORY, "simulates", "device"
        whose = self.choice(
            {False: "simulation.of_run", True: "simulation.of_settings"}, "simulates"
        )
        self.only_if(whose, lambda: lab.runs and self.state.shows_a_gpu, *traits)
        picture = self.button("simulation.picture", self._picture)
        self.only_if(picture, self._can_picture, *traits)
        saving = self.row(*self.chart_buttons(self._simulated_charts))
        self.only_if(saving, lambda: self._simulates, *traits)
        article = self.button("batching.as_article", self._as_article)
        contrasts = self.column(self.result("contrasts"))
        for each in article, contrasts:
            self.only_if(
                each, lambda: self.state.shows_a_gpu and not lab.uses_own_model, *traits, *MODEL
            )
        return self.column(
            self.row(whose, article, picture, self.progress),
            self.notice,
            contrasts,
            self.view(self._memory, *traits, *ROWS, *SETTINGS, "copies"),
            saving,
        )

    @property
    def _simulates(self) -> bool:
        return self.state.shows_a_gpu and (self.state.simulates or not self.lab.runs)

    def _memory(self, lang: str) -> object:
        state = self.state
        if self._simulates:
            return None if self.lab.awaits_model else simulated_memory(state.simulation, lang).html
        if not self.lab.runs:
            return muted(say("simulation.needs_a_run", lang))
        batches = batches_table(state.runs_in_view[state.shown + 1], lang)
        return side_by_side(*map(inline, _pool_charts(state, lang).values()), batches)

    def _simulated_charts(self, lang: str) -> dict[str, Figure]:
        found = self.state.simulation
        return simulation_charts(found.memory, found.pools, found.settings, lang)

    def _can_picture(self) -> bool:
        shown = None if self._simulates else self.state.shown_run
        return bool(shown and shown.context and shown.context.probe.card and not shown.pools)

    def _picture(self) -> None:
        if (shown := self.state.shown_run) and shown.context:
            steps = measure_pools(shown.run, shown.context)
            self.start(steps, lambda pools: self.state.update(shown, pools=pools))

    def _as_article(self) -> None:
        state, rows, size = self.state, self.state.workload.rows, self.state.batch_size
        sources = [Message("batching.repeated", copies=state.copies)] if state.copies > 1 else []
        if self.lab.device.probe.card:
            steps = measure_as_article(rows, size, self.lab.context, state.add)
            self.measure("contrasts", steps, *sources)
        else:
            state.keep("contrasts", simulate_as_article(rows, size, state.card), *sources)


def _pool_charts(state: BatchingState, lang: str) -> dict[str, Figure]:
    """The pool of the shown run's memory by file name, if there is one to draw."""
    run, pools = state.runs_in_view[state.shown + 1], state.lab.runs[state.shown].pools
    if run.simulated:
        pools = simulate_uncapped(run.rows, run.settings, state.card).pools
    return {"pool": pool_chart(pools, run.shown_memory, run.settings, lang)} if pools else {}


class CodeTab(Section[BatchingState]):
    """The settings above, in each form that they can be written in."""

    def build(self) -> Any:
        forms = "python", "monpa", "command", "every_row"
        labels = {form: f"batching.code_{form}" for form in forms}
        self._form = self.choice(labels, lambda _: code.refresh())
        code = self.view(self._code, *ROWS, *SETTINGS, *RULES, "copies", "repeats", "cells_run")
        forms_row = self.row(self._form, self.hint("batching.code_follows"))
        return self.column(forms_row, self.notice, code)

    def _code(self, lang: str) -> object:
        state, lab, rows = self.state, self.lab, self.lab.selection
        if lab.awaits_model:
            return None
        chosen = tuple(name for name in DICTIONARY_SWITCHES if lab.get(name))
        userdict = lab.userdict if lab.model.reference.uses_dictionary else None
        exact = RunOptions(
            lab.device_name,
            userdict.path if userdict else None,
            state.repeats,
            chosen,
            lab.model_argument,
            variables(),
        )
        is_usual = lab.device.device == resolve_device("auto")
        options = exact._replace(device="auto") if is_usual else exact
        given = state.workload.origin, state.settings
        line = command(*given, options)
        applies = {
            "monpa": has_script(state.settings) and not rows.origin.is_nested,
            "command": line,
        }
        for form, is_offered in applies.items():
            show(self._form.buttons[form], is_offered)
        if not applies.get(self._form.value, True):
            self._form.set("python")
        match self._form.value:
            case "monpa":
                return code_block(monpa_code(*given, exact, rows.texts))
            case "every_row" if lab.uses_own_model:
                return code_block(apply_code(rows.origin, state.settings, options))
            case "every_row":
                draft = not state.running_model.is_exact
                return code_block(segment_code(rows.origin, options, draft, lab.match))
        return code_block(
            line if line and self._form.value == "command" else python_code(*given, options)
        )


class SaveTab(Section[BatchingState]):
    def build(self) -> Any:
        self._name = self.text("batching.run_name", hint="batching.run_name_hint", live=True)
        runs = self.row(
            self.button("batching.save_report", self._save_report),
            self.button("batching.save_runs", self._save_runs),
            self._name,
        )
        self.only_if(runs, lambda: self.lab.runs, "runs")
        path = self.path("batching.open_runs", self._open, "batching.open_hint")
        return self.column(
            self.row(runs, *self.chart_buttons(self._charts)),
            self.row(path, self.upload("batching.upload_runs", self._open)),
            self.notice,
        )

    def _save_report(self) -> None:
        drawn = report(self.lab.records, lang=self.lab.lang, card=self.state.shown_card)
        self.offer(drawn.save(new_file("report.html")))

    def _save_runs(self) -> None:
        name = self._name.value.strip() or None
        runs = [
            replace(run, settings=replace(run.settings, name=run.settings.name or name))
            for run in self.lab.records
        ]
        path = save_runs(runs, new_file("runs.json"), card=self.state.card)
        self.offer(path, remark="batching.holds_text")

    def _charts(self, lang: str) -> dict[str, Figure]:
        """The charts to save: the shown run's or, before any run, those of the settings."""
        state, charts = self.state, dict[str, Figure]()
        if state.shown_run:
            run = state.runs_in_view[state.shown + 1]
            rows, settings, is_simulated = run.rows, run.settings, bool(run.simulated)
            charts |= runs_charts(state.runs_in_view, state.shown + 1, lang)
            charts |= _pool_charts(state, lang)
        else:
            rows, settings, is_simulated = state.workload.rows, state.uncapped, state.is_simulated
        with suppress(CannotSimulate):
            found = simulate_uncapped(rows, settings, state.card) if is_simulated else None
            if found and found.estimate:
                charts["timeline"] = timeline_chart(found.timeline, found.estimate, settings, lang)
        return {"padding": plan_chart(rows, settings, lang), **charts}

    def _open(self, path: str) -> None:
        if path:
            self.tell(self.lab.open_runs(path), "good")
