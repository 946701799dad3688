"""The tabs of the Batching page, apart from Export words."""

from dataclasses import replace
from typing import Any

from matplotlib.figure import Figure

from seglab.engine.segmenter import Segmenter
from seglab.panel.host import show, verbatim
from seglab.panel.notebook import new_file, typed_path
from seglab.panel.section import Section
from seglab.panel.state import DICTIONARY, MEMORY, ROWS, RULES, SETTINGS, SHOWN_RUN, LabState
from seglab.runs.article import measure_as_article, simulate_as_article
from seglab.runs.check import check_words
from seglab.runs.context import RunContext
from seglab.runs.pools import measure_pools
from seglab.runs.records import Check, Run
from seglab.runs.saved_runs import save_runs
from seglab.runs.simulation import simulate_uncapped
from seglab.runs.stages import time_stages
from seglab.runs.strategies import STRATEGIES
from seglab.views.code import RunOptions, command, monpa_code, python_code, segment_code
from seglab.views.html import code_block, muted
from seglab.views.images import chart_row, inline_either
from seglab.views.runs.charts import stages_chart
from seglab.views.runs.memory_charts import memory_chart, pool_chart
from seglab.views.runs.memory_tables import article_table, memory_tables
from seglab.views.runs.plan import plan_chart
from seglab.views.runs.simulated import simulation_charts, simulation_view
from seglab.views.runs.summary import neighbours_chart
from seglab.views.runs.tables import runs_table
from seglab.views.runs.words import differences_table, words_table
from seglab.wording import say

_PAGE_ROWS = 5


class RunsTab(Section):
    def build(self) -> Any:
        state = self.state
        table = self.view(
            lambda lang: state.runs and runs_table(state.shown_records, lang), "runs", *MEMORY
        )
        remove = self.button(verbatim(""), lambda: state.remove(state.shown))
        clear = self.button("batching.clear", lambda: state.remove(*range(len(state.runs))))
        undo = self.button("batching.undo", lambda: state.show_runs(state.runs_before_removal))

        def draw() -> None:
            remove.description = say("batching.remove", state.lang, number=state.shown + 1)
            show(remove, state.runs)
            show(clear, len(state.runs) > 1)
            show(undo, state.runs_before_removal)

        self.follow(draw, "lang", "runs_before_removal", *SHOWN_RUN)
        links = (button.add_class("sl-link") for button in (remove, clear, undo))
        return self.column(table, self.row(*links), self.notice)


class WordsTab(Section):
    def build(self) -> Any:
        self._page = self.number("batching.page", lambda _: words.refresh(), value=1, min=1)
        self._tags = self.checkbox("batching.tags", lambda _: words.refresh())
        self._pages = self.view()
        self._controls = self.row(self._page, self._pages, self._tags)
        self.follow(self._count_pages, *SHOWN_RUN)
        words = self.view(self._words, *SHOWN_RUN)
        return self.column(self._controls, self.notice, words)

    def _count_pages(self) -> None:
        show(self._controls, shown := self.state.shown_with_words)
        if shown:
            pages = -(-len(shown.run.rows) // _PAGE_ROWS)
            self.set(self._page, max=pages)
            self._pages.draw(lambda lang: muted(say("batching.of_pages", lang, pages=pages)))

    def _words(self, lang: str) -> object:
        if not (shown := self.state.shown_with_words):
            return muted(say("batching.no_words", lang))
        positions = range(len(shown.run.rows))[(self._page.value - 1) * _PAGE_ROWS :][:_PAGE_ROWS]
        pseg = None
        if self._tags.value:  # with the run's own dictionary, which a saved run does not carry
            userdict = shown.context.dictionary if shown.context else None
            device, draft = self.state.device_name, not shown.run.settings.model.is_exact
            pseg = Segmenter(device=device, userdict=userdict, draft=draft).pseg_batch
        return words_table(shown.run, positions, lang, pseg)


class DifferencesTab(Section):
    def build(self) -> Any:
        check = self.row(self.button("batching.check_all", self._check_all), self.progress)
        self.follow(lambda: show(check, self._can_check_more()), *SHOWN_RUN)
        return self.column(self.view(self._differences, *SHOWN_RUN), check, self.notice)

    def _differences(self, lang: str) -> object:
        shown = self.state.shown_with_words
        return (
            differences_table(shown.run, lang) if shown else muted(say("batching.no_words", lang))
        )

    def _can_check_more(self) -> bool:
        shown = self.state.shown_with_words
        return bool(shown and shown.context and shown.run.check.checked_rows < len(shown.run.rows))

    def _check_all(self) -> None:
        state, shown = self.state, self.state.shown_run
        if not (shown and shown.context):
            return

        def keep(found: tuple[Check, float | None]) -> None:
            checked = replace(shown, run=replace(shown.run, check=found[0]))
            state.runs = tuple(checked if each is shown else each for each in state.runs)

        run, exact = shown.run, shown.run.settings.model.is_exact
        steps = check_words(run.rows, run.sentence_words, shown.context, "all", exact=exact)
        self.start(steps, keep)


class MemoryTab(Section):
    def build(self) -> Any:
        state = self.state
        tables = self.view(
            lambda lang: state.runs and memory_tables(state.shown_records[state.shown], lang),
            *SHOWN_RUN,
            *MEMORY,
        )
        picture = self.button("simulation.picture", self._picture)
        self.follow(lambda: show(picture, self._run_on_cuda()), *SHOWN_RUN)
        return self.column(
            tables,
            self.row(self.button("batching.as_article", self._as_article), picture, self.progress),
            self.notice,
            self.view(self._pools, "measured_pools"),
            self.view(self._contrasts, "contrasts"),
        )

    def _run_on_cuda(self) -> tuple[Run, RunContext] | None:
        shown = self.state.shown_run
        if shown and shown.context and shown.context.probe.card:
            return shown.run, shown.context
        return None

    def _picture(self) -> None:
        if found := self._run_on_cuda():
            self.compute("measured_pools", measure_pools(*found))

    def _pools(self, lang: str) -> object:
        return self.state.measured_pools and chart_row(_pool_charts(self.state, lang).values())

    def _as_article(self) -> None:
        state, given = self.state, (self.state.workload.rows, self.state.batch_size)
        if state.device.probe.card:
            self.compute("contrasts", measure_as_article(*given, state.context, state.add))
        else:
            state.contrasts = simulate_as_article(*given, state.card)

    def _contrasts(self, lang: str) -> object:
        if contrasts := self.state.contrasts:
            return article_table(contrasts, lang)
        return muted(say("batching.article_intro", lang))


def _pool_charts(state: LabState, lang: str) -> dict[str, Figure]:
    """The pool of the shown run's memory by file name, if there is one to draw."""
    run, pools = state.shown_records[state.shown], state.measured_pools
    if run.simulated:
        pools = simulate_uncapped(run.rows, run.settings, state.card).pools
    return {"pool": pool_chart(pools, run.shown_memory, run.settings, lang)} if pools else {}


class SimulationTab(Section):
    """The present settings on the simulated card, with no run."""

    def build(self) -> Any:
        charts = self.view(self._view, *ROWS, *SETTINGS, "copies", "card")
        saving = self.row(*self.chart_buttons(self._charts), self.hint("simulation.follows"))
        return self.column(charts, saving, self.notice)

    def _view(self, lang: str) -> object:
        found = self.state.simulation
        return simulation_view(found.memory, found.pools, found.settings, lang)

    def _charts(self, lang: str) -> dict[str, Figure]:
        found = self.state.simulation
        charts = simulation_charts(found.memory, found.pools, found.settings, lang)
        return dict(zip(("memory-simulated", "pool-simulated"), charts, strict=True))


class StagesTab(Section):
    """The chart names its own settings, so it stays true when the page's change."""

    def build(self) -> Any:
        chart = self.view(self._chart, "stage_times")
        controls = self.row(self.button("batching.time_stages", self._measure), self.progress)
        return self.column(controls, self.notice, self.scope_of("stage_times"), chart)

    def _measure(self) -> None:
        state = self.state
        self.compute(
            "stage_times", time_stages(state.selection.rows, state.settings, state.context)
        )

    def _chart(self, lang: str) -> object:
        if (times := self.state.stage_times) is None:
            return muted(say("batching.stages_intro", lang))
        return inline_either(stages_chart(times, lang), stages_chart(times, lang, 590))


class CodeTab(Section):
    def build(self) -> Any:
        forms = {
            form: f"batching.code_{form}" for form in ("python", "monpa", "command", "segment")
        }
        self._form = self.choice(forms, lambda _: code.refresh())
        code = self.view(self._code, *ROWS, *SETTINGS, *RULES, "copies", "repeats")
        return self.column(self.row(self._form, self.hint("batching.code_hint")), self.notice, code)

    def _code(self, lang: str) -> object:
        state, form = self.state, self._form.value
        userdict = state.userdict and state.userdict.path
        chosen = tuple(name for name in DICTIONARY[1:] if getattr(state, name))
        options = RunOptions(state.device_name, userdict, state.repeats, chosen)
        if form == "segment":
            draft = not STRATEGIES[state.strategy].model.is_exact
            return code_block(segment_code(state.selection.origin, options, draft, state.match))
        given = state.workload.origin, state.settings
        if form == "monpa":
            code = monpa_code(*given, options, state.selection.pandas_call)
        else:
            code = (command if form == "command" else python_code)(*given, options)
        return code_block(code) if code else muted(say(f"batching.no_{form}", lang))


class SaveTab(Section):
    def build(self) -> Any:
        self._need_runs = [
            self.button("batching.save_report", self._save_report),
            self.button("batching.save_runs", self._save_runs),
        ]
        self.follow(self._enable, "runs")
        self._path = self.text(
            "batching.open_runs", self._open, hint="batching.open_hint", grow=True
        )
        return self.column(
            self.row(*self._need_runs, *self.chart_buttons(self._charts)),
            self.row(self._path, self.upload("batching.upload_runs", self._open)),
            self.notice,
        )

    def _enable(self) -> None:
        for button in self._need_runs:
            self.host.enable(button, bool(self.state.runs))

    def _save_report(self) -> None:
        self.offer(self.state.report().save(new_file("report.html")))

    def _save_runs(self) -> None:
        path = save_runs(self.state.records, new_file("runs.json"))
        self.offer(path, remark="batching.holds_text")

    def _charts(self, lang: str) -> dict[str, Figure]:
        """The shown run's or, before any run, the map of the present settings."""
        state = self.state
        rows, settings, charts = state.workload.rows, state.settings, {}
        if shown := state.shown_run:
            rows, settings, runs = shown.run.rows, shown.run.settings, state.shown_records
            charts = {"memory": memory_chart(runs[state.shown].shown_memory, settings, lang)}
            charts |= {
                "runs": neighbours_chart(runs, state.shown, lang),
                **_pool_charts(state, lang),
            }
        if state.stage_times and (not shown or shown.selection):
            charts["stages"] = stages_chart(state.stage_times, lang)
        return {"padding": plan_chart(settings.padding(rows), settings, lang), **charts}

    def _open(self, typed: str) -> None:
        if not (path := typed_path(typed)):
            return
        self.set(self._path, value="")  # a field reports only a change, so this allows a retry
        self.tell(self.state.open_runs(path), "good")
