import re

from jupyter_driver import CLASSIC
from playwright.sync_api import expect

import seglab


def test_a_first_visit(open_panel):
    panel = open_panel("import seglab\nseglab.Lab(device='cpu')", "seglab.Lab(device='cpu')")
    other = panel.page.locator(".seglab").nth(1)
    expect(other).to_contain_text("Press Run")
    run_out_on_a_simulated_gpu_with_no_run(panel)
    upload_a_big5_file(panel)
    run_each_strategy(panel)
    overflow_a_cap_and_recover(panel)
    stop_a_long_run(panel)

    panel.click("中文")
    panel.shows("這台的 CPU")
    expect(panel.field("輸入批次大小")).to_have_value("2")
    expect(other).to_contain_text("the first 30 of 100 rows")
    expect(other).to_contain_text("Press Run")


def test_on_cuda_compare_all_runs_out_under_a_cap_and_recovers(gpu, open_panel):
    panel = open_panel("import seglab\nseglab.Lab(rows=4, batch_size=2, memory_limit='72 MiB')")
    panel.shows(gpu.probe.name)
    panel.click("Compare all")
    panel.shows("5 runs compared")
    panel.wait_until_idle()
    table = panel.root.locator(".sl-table:visible")
    expect(table.get_by_text("4 / 4")).to_have_count(4)
    expect(table).to_contain_text("out of memory")
    panel.pick("showing", "3. all at once")
    panel.shows(re.compile(r"would reserve \d+ MiB, which is more than the cap of 72 MiB"))
    panel.click("more")
    panel.type("memory cap", "")
    panel.click("all at once")
    panel.shows("1 batch")
    panel.click("Run")
    panel.shows("Run 6")
    expect(table.get_by_text("4 / 4")).to_have_count(5)
    expect(panel.root.locator(".sl-summary")).not_to_contain_text("simulated")


def test_it_survives_a_double_click_and_an_upload_that_is_too_large(open_panel, tmp_path):
    panel = open_panel("import seglab\nseglab.Lab(seglab.sample('reviews'), device='cpu', rows=2)")
    panel.button("Compare all").dblclick(delay=0)
    panel.shows("5 runs compared")
    panel.wait_until_idle()
    panel.click("per row")  # the kernel takes clicks in order, so this comes after any second job
    panel.shows("2 batches")
    expect(panel.field("showing").locator("option")).to_have_count(5)
    expect(panel.root.locator(".sl-note-warn")).to_have_count(0)

    (tmp_path / "large.txt").write_text("今天天氣很好\n" * 700_000, encoding="utf-8")
    (tmp_path / "small.txt").write_text("早安\n", encoding="utf-8")
    panel.click("Upload")
    with panel.page.expect_websocket():  # the server hangs up, and the page connects again
        panel.upload("Choose a file", tmp_path / "large.txt")
    panel.page.wait_for_timeout(2000)
    panel.click("stuck?")
    panel.shows("The button works again")
    panel.upload("Choose a file", tmp_path / "small.txt")
    panel.shows("small.txt ·")


def run_out_on_a_simulated_gpu_with_no_run(panel):
    plot = expect(panel.root.get_by_role("img", name=re.compile("Memory of .*simulated T4")))
    pool = expect(panel.root.get_by_role("img", name="the pool, simulated T4"))
    panel.click("Memory")
    for name in ("reserved", "allocated"):
        plot.to_contain_text(name)
    for name in (
        "at the allocated peak",
        "after the run",
        "after empty_cache",
        "weights",
        "workspace",
    ):
        pool.to_contain_text(name)

    panel.click("use all")
    panel.shows("sample · 100 rows")
    panel.click("more")
    panel.pick("data", "×16")
    panel.click("all at once")
    plot.to_contain_text("batch 1 needs")
    panel.shows("not fit on a simulated T4. In batch 1, 3,376 sentences")
    panel.click("chunked")
    panel.shows("On a simulated T4 this fits")
    plot.not_to_contain_text("needs")
    panel.shows("Press Run")
    panel.pick("data", "×1")
    panel.click("more")
    panel.click("Runs")


def upload_a_big5_file(panel):
    path = panel.folder / "評論.csv"
    rows = [
        "編號,內容",
        "001,今天天氣很好",
        "002,<b>珍珠奶茶</b> $a_b$ 真好喝",
        "003,我們去陽明山賞花",
    ]
    path.write_text("\n".join(rows), encoding="cp950")
    for _ in range(2):  # the same file again must work too
        panel.click("Sample")
        panel.shows("model-written sample")
        panel.click("Upload")
        panel.upload("Choose a file", path)
        panel.shows("評論.csv · CSV · Big5")
    panel.click("preview")
    panel.shows("<b>珍珠奶茶</b> $a_b$ 真好喝")


def run_each_strategy(panel):
    panel.type("batch size, typed", 2)
    panel.shows("2 batches")
    for number, strategy in enumerate(("per row", "all at once", "chunked", "fast"), 1):
        panel.click(strategy)
        panel.button("Run").press("Enter")
        panel.shows(re.compile(rf"Run {number}\s+{strategy}"))
        panel.wait_until_idle()
        summary = panel.root.locator(".sl-summary")
        expect(summary).to_contain_text("3 of 3 rows equal cut")
        chart = summary.get_by_role("img", name="Run by run")
        expect(chart).to_contain_text(f"{number}. {strategy}")
    expect(summary.get_by_role("img", name="simulated T4")).to_contain_text("batch")
    panel.click("this CPU")
    expect(summary.get_by_role("img", name="measured on the CPU")).to_contain_text("MiB")
    hint = expect(panel.root.get_by_text("Change runtime type"))
    hint.to_have_count(int(CLASSIC and seglab.memory().device == "cpu"))


def overflow_a_cap_and_recover(panel):
    panel.click("Sample")
    panel.shows("model-written sample")
    panel.type("rows", 7)
    panel.shows("the first 7 of")
    panel.click("more")
    panel.type("memory cap", "64M")
    panel.click("all at once")
    panel.shows("over the cap")
    panel.click("Run")
    panel.shows("The lab stopped batch 1")
    panel.wait_until_idle()
    panel.click("chunked")
    expect(panel.root.locator(".sl-unwrapped:visible").last).not_to_contain_text("over the cap")
    panel.click("Run")
    panel.shows("7 of 7 rows equal cut")
    panel.wait_until_idle()


def stop_a_long_run(panel):
    panel.click("use all")
    panel.shows("sample · 100 rows")
    panel.pick("data", "×16")
    panel.shows("×16 data")
    # On Colab's path a Cancel click would queue behind the run, so there is no such button.
    for stop in [panel.interrupt] if CLASSIC else [panel.button("Cancel").click, panel.interrupt]:
        panel.click("Run")
        panel.shows(re.compile(r"batch \d+ of [\d,]+ · .* left"))
        expect(panel.button("Cancel")).to_have_count(0 if CLASSIC else 1)
        stop()
        panel.shows("Stopped. Earlier results are kept.")
        panel.wait_until_idle()
    panel.shows("Run 6")
