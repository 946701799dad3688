import pytest
from playwright.sync_api import expect

from seglab.views.fonts import chinese_font

# Every character of a chart that the browser draws as it draws one that no font has.
BOXES = """charts => {
  const pen = document.createElement('canvas').getContext('2d');
  const picture = (character, font) => {
    pen.clearRect(0, 0, 300, 150);
    pen.font = `40px ${font}`;
    pen.fillText(character, 10, 60);
    return pen.canvas.toDataURL();
  };
  return charts.flatMap(chart => [...chart.querySelectorAll('text')]).flatMap(text => {
    const font = getComputedStyle(text).fontFamily;
    const box = picture('\\u{10FFFD}', font);
    return [...text.textContent].filter(each => each > '\\u2fff' && picture(each, font) == box);
  });
}"""


def grid(panel, name):
    rows = panel.root.locator(f"[data-grid={name}] tr").all()
    return [row.locator("td").all_inner_texts() for row in rows]


def test_from_words_to_a_tensor(open_panel, tmp_path):
    panel = open_panel("import seglab\nseglab.Lab(page='vocabulary')")
    panel.click("Parallel files")
    panel.shows("everyday.zh, segmented by monpa")
    panel.shows("Bucketed by length")
    panel.wait_until_idle()
    assert grid(panel, "padded")[0][:6] == ["我", "喜歡", "喝", "茶", "。", "<pad>"]

    (tmp_path / "mine.zh").write_text("我 喜歡 喝 茶\n我 喜歡\n", encoding="cp950")
    (tmp_path / "mine.en").write_text("I like tea\nI like it\n")
    uploads = panel.root.locator(".widget-upload:visible")
    for number, name in enumerate(("mine.zh", "mine.en")):
        with panel.page.expect_file_chooser() as chooser:
            uploads.nth(number).click()
        chooser.value.set_files(tmp_path / name)
        panel.page.wait_for_function(
            "([field, name]) => field.value.endsWith(name)",
            arg=[panel.field(("source file", "target file")[number]).element_handle(), name],
        )
    panel.shows("int64 [2, 4]")
    panel.wait_until_idle()
    panel.type("min_freq", 2)
    panel.shows("2 unknown words")
    assert grid(panel, "padded") == [["我", "喜歡", "喝", "茶"], ["我", "喜歡", "<pad>", "<pad>"]]
    assert grid(panel, "ids") == [["5", "4", "0", "0"], ["5", "4", "1", "1"]]
    assert grid(panel, "read_back")[0] == ["我", "喜歡", "<unk>", "<unk>"]

    panel.type("min_freq", 1)
    panel.shows("0 unknown words")
    assert grid(panel, "read_back") == grid(panel, "padded")
    panel.type("look up", "茶")
    panel.shows("茶 → ID 7")

    panel.click("中文")
    charts = panel.root.locator(".sl-chart:visible")
    titles = ["最常見的詞", "排名與詞頻", "涵蓋率", "一般批次", "依長度分桶"]
    for chart, title in enumerate(titles):
        charts.nth(chart).get_by_text(title).wait_for()
    assert charts.first.get_by_text("喜歡").is_visible()
    if not chinese_font():
        pytest.skip("judging the glyphs needs a Chinese font")
    assert charts.evaluate_all(BOXES) == []
    panel.click("圖表存成 PNG")
    panel.shows("padding-bucketed.png")
    assert len(list((panel.folder / "seglab-files").glob("*.png"))) == 5


def test_a_number_typed_with_a_comma_is_that_number(open_panel):
    cell = """import pandas, seglab
rows = [[f"w{n}" for n in range(2000)]] + [["w0"]] * 1500
seglab.Lab(pandas.DataFrame({"text": rows}), page="vocabulary", rows=1)"""
    panel = open_panel(cell)
    panel.shows("2,000 words + 4")
    expect(panel.root.locator("[contenteditable=true]:visible")).to_have_count(0)
    for label, effect in (("max_size, typed", "1,205 words + 4"), ("rows", "first 1,205 of")):
        field = panel.field(label)
        field.select_text()
        field.press_sequentially("1,205")
        field.press("Enter")
        panel.shows(effect)
