"""Text that is clipped, collides or is too small to read, wherever it is drawn."""

import json
from contextlib import nullcontext

import pytest
from jupyter_driver import CLASSIC
from playwright.sync_api import expect
from small_models import saved

import seglab
from seglab.cli import main

FAULTS = """root => {
  const faults = [], walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, parent = node.parentElement, range = new Range();
    // Code, and a tensor's grid, keep their lines and scroll sideways.
    const scrolls = parent.closest('.sl-code, .sl-vocab-grids, .sl-unlabelled, select, textarea');
    if (scrolls || !node.data.trim() || !parent.checkVisibility()) continue;
    range.selectNode(node);
    const text = range.getBoundingClientRect(), fault = why => faults.push(`${why}: ${node.data}`);
    const scale = parent.getScreenCTM?.(), size = parseFloat(getComputedStyle(parent).fontSize);
    if (size * (scale ? Math.hypot(scale.a, scale.b) : 1) < 9) fault('too small');
    for (let box = parent; root.contains(box); box = box.parentElement) {
      const edge = box.getBoundingClientRect(), style = getComputedStyle(box);
      const holds = box == root || box.matches('.sl-tile, button, td, th')
        || (style.overflowX != 'visible' && box instanceof HTMLElement);
      if (holds && (text.left < edge.left - 1 || text.right > edge.right + 1)) fault('cut off');
    }
  }
  for (const chart of root.querySelectorAll('.sl-chart svg')) {
    const labels = [...chart.querySelectorAll('text')].filter(each => each.checkVisibility())
      .map(each => [each.textContent, each.getBoundingClientRect()]);
    labels.forEach(([one, a], at) => labels.slice(at + 1).forEach(([other, b]) => {
      const wide = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const high = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      // A line's box is taller than its letters.
      const slack = Math.min(a.height, b.height) / 3;
      if (wide > 1 && high > slack) faults.push(`collide: ${one}, ${other}`);
    }));
  }
  return faults;
}"""
OUTSIDE_SVG = """() => [...document.querySelectorAll('text')].filter(text => {
  const a = text.getBoundingClientRect(), b = document.documentElement.getBoundingClientRect();
  const {x, y, width, height} = text.ownerSVGElement;
  const [left, top] = [b.left + x.baseVal.value, b.top + y.baseVal.value];
  return a.left < left + 4 || a.right > left + width.baseVal.value - 4
    || a.top < top + 4 || a.bottom > top + height.baseVal.value - 4;
}).map(text => text.textContent)"""
WIDTHS = 800, 1030, 1280  # JupyterLab's file browser takes 250 pixels of the last
CELL = """import seglab
from seglab import tokens
from seglab.runs.stages import time_stages
from seglab.progress import finish
lab = seglab.Lab(runs={runs!r}, rows=8, device="cpu")
state, batching, page = lab._state, lab._batching, lab._tokenizer
reviews = seglab.sample("reviews")
batching.keep("tuning", seglab.tune(reviews, seconds=2, device="cpu"))
stages = time_stages(state.selection.rows, batching.settings, state.context)
batching.keep("stage_times", finish(stages))
page.keep("speed", tokens.speed(page.tokenizer, reviews["text"], repeats=1))
batching.shows_stages = page.shows_history = True
open("gold.txt", "w", encoding="utf-8").write("小明 白天 在 家 寫 作業")
lab"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    df = seglab.sample().head(2)
    made = seglab.compare(df, device="cpu", repeats=2)
    made += [seglab.run(df, strategy="draft", device="cpu")]
    return str(seglab.save_runs(made, tmp_path_factory.mktemp("runs") / "runs.json"))


def fill_the_pages(panel):
    panel.click("more")
    panel.click("Result")
    panel.click("Export words")
    panel.settle()
    panel.click("Memory")
    panel.click("Measure as the article did")
    panel.click("Words")
    panel.click("Score")
    panel.type("gold words", "gold.txt")
    for button in ("Score them", "Side by side", "Compare on the data", "Dictionary"):
        panel.click(button)
        panel.settle()
    panel.click("Suggest entries")
    panel.settle()


def buttons(panel, where):
    return panel.root.locator(f"{where} .sl-tabs button:visible").all()


def open_tab(panel, button):
    button.click()
    expect(button).to_contain_class("sl-on")
    panel.wait_for_kernel()
    panel.wait_until_idle()


@pytest.mark.parametrize("is_whole", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_no_text_is_clipped_on_any_page_or_tab(open_panel, runs, is_whole):
    """The sample opens each tab once, at each width, with the pages in alternate languages."""
    panel = open_panel(CELL.format(runs=runs))
    fill_the_pages(panel)
    faults, seen = {}, set()
    for turn, language in enumerate(("EN", "中文")):
        open_tab(panel, panel.button(language))
        for page in buttons(panel, ".sl-header")[slice(None) if is_whole else slice(turn, None, 2)]:
            open_tab(panel, page)
            for tab in buttons(panel, ".sl-tab-row") or [page]:
                open_tab(panel, tab)
                for width in WIDTHS:
                    panel.page.set_viewport_size({"width": width, "height": 1700})
                    panel.page.wait_for_timeout(150)
                    seen.add(place := (page.inner_text(), tab.inner_text(), width))
                    if found := panel.root.evaluate(FAULTS):
                        faults[place] = found
    for label in "EN", "Tune", "this CPU":  # the measured tuning, in place of the simulated one
        open_tab(panel, panel.button(label))
    panel.page.set_viewport_size({"width": WIDTHS[0], "height": 1700})
    panel.shows("On its worst batches")
    if found := panel.root.evaluate(FAULTS):
        faults["Tune", "this CPU"] = found
    assert not faults, "\n".join(map(str, faults.items()))
    assert len(seen) == 15 * len(WIDTHS) * (1 + is_whole)


def test_a_comparison_fits_colabs_frame_and_a_narrow_window(open_panel, runs):
    panel = open_panel(f"import seglab\nseglab.Lab(runs=seglab.load_runs({runs!r})[:5])")
    panel.shows("5 runs compared")
    for language in "中文", "EN":
        open_tab(panel, panel.button(language))
        assert panel.root.evaluate("root => root.offsetHeight") < 1000
    panel.page.set_viewport_size({"width": 800, "height": 1700})
    table = panel.root.locator(".sl-table:visible")
    assert table.evaluate("box => box.offsetWidth < 800 && box.scrollHeight <= box.clientHeight")


@pytest.mark.parametrize("lang", ["en", "zh-TW"])
def test_saved_charts_are_whole_and_the_page_follows_a_dark_browser(browser, runs, tmp_path, lang):
    simulation = seglab.simulate(seglab.sample(), strategy="all_at_once")
    report = seglab.report(seglab.load_runs(runs), simulation, lang=lang)
    with browser.new_page(viewport={"width": 800, "height": 900}, color_scheme="dark") as page:
        page.goto(report.save(tmp_path / "a.svg").as_uri())
        assert page.locator("text").count() > 50
        assert page.evaluate(OUTSIDE_SVG) == []
        for theme, paper in (None, "rgb(40, 42, 44)"), ("light", "rgb(255, 255, 255)"):
            page.goto(report.save(tmp_path / "a.html", theme=theme).as_uri())
            expect(page.locator(".seglab")).to_have_css("background-color", paper)
        assert page.locator(".seglab").evaluate(FAULTS) == []
        page.add_style_tag(content=".sl-table { width: 200px } .sl-chart { width: 200px }")
        page.add_style_tag(content="svg text { letter-spacing: 2em }")
        found = {each.split(":")[0] for each in page.locator(".seglab").evaluate(FAULTS)}
        assert found == {"cut off", "too small", "collide"}  # so the search does find faults


@pytest.mark.skipif(CLASSIC, reason="drives JupyterLab")
def test_a_handed_in_notebook_keeps_its_charts_and_no_red_box(open_panel, runs):
    panel = open_panel(
        "import seglab, time\nfrom seglab import progress, wording\n"
        "step = progress.Progress(wording.Message('panel.starting'))\n"
        "progress.finish_with_bar(time.sleep(0.6) or step for _ in range(3))\n"
        "from seglab import tokens\naligned = tokens.align(tokens.load(), '臺灣 is 好')\n"
        f"seglab.report(seglab.load_runs({runs!r}), aligned)"
    )
    page = panel.page
    expect(page.locator(".sl-chart svg:visible")).to_have_count(2)
    expect(page.locator(".sl-chart img:visible")).to_have_count(0)
    expect(page.locator("[data-mime-type$='stderr']")).to_have_count(0)
    notebook = page.evaluate("jupyterapp.shell.currentWidget.model.toJSON()")
    notebook["cells"][0]["metadata"] = {}  # no longer marked as trusted
    (panel.folder / "handed-in.ipynb").write_text(json.dumps(notebook))
    page.goto(f"{panel.server.url}doc/tree/{panel.folder.name}/handed-in.ipynb")
    charts = page.locator(".sl-chart:visible")
    expect(charts.locator("img:visible")).to_have_count(2)
    expect(charts.locator("svg")).to_have_count(0)
    assert [each.strip() for each in charts.all_inner_texts()] == ["", ""]
    assert charts.locator("img").first.evaluate("image => image.decode().then(() => true)")

    def middle(part):
        box = part.bounding_box()
        return box["y"] + box["height"] / 2

    names, *columns = page.locator(".sl-aligned-column:visible").all()
    assert len(columns) > 1
    for row, name in enumerate(names.locator("b").all()):
        for column in columns:
            assert abs(middle(column.locator("> div").nth(row)) - middle(name)) < 5


@pytest.mark.slow
@pytest.mark.skipif(CLASSIC, reason="the command needs JupyterLab")
def test_a_screenshot_presses_buttons_and_names_those_that_there_are(
    browser, in_tmp, capsys, monkeypatch
):
    monkeypatch.setattr("seglab.panel.browser.chromium", lambda: nullcontext(browser))
    flags = "screenshot", "-o", "a.png", "--page", "words", "--press", "Score", "--press"
    assert main([*flags, "Compare all"]) == 2
    assert "Score them" in capsys.readouterr().err
    assert not list(in_tmp.iterdir())


@pytest.mark.slow
def test_a_comparison_with_a_type_and_a_limit_fits_colabs_frame(open_panel, tmp_path):
    options = f"model={saved(tmp_path / 'mine')!r}, dtype='float16', max_length=16, sort=True"
    panel = open_panel(f"import seglab\nseglab.Lab(seglab.sample('reviews'), 'text', {options})")
    panel.shows("simulated T4: peak")
    panel.button("Compare all").click()
    panel.shows("4 runs compared")
    panel.settle()
    assert panel.root.evaluate("root => root.offsetHeight") < 1000
