"""Each lesson done in order, as a student does it, in one of its languages."""

import ast
import html
import re
from pathlib import Path

import nbformat
import pytest
from headless import HeadlessPanel

import seglab
from seglab.words.sentence import AMBIGUOUS

pytestmark = [pytest.mark.examples, pytest.mark.usefixtures("in_tmp")]

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


class Lesson:
    """Runs a lesson's cells, and works only those controls that the text so far has named."""

    def __init__(self, name):
        self._cells = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4).cells[2:]  # past the install
        self._names = {"seglab": seglab, "Path": Path, "LANG": "zh-TW" if "/" in name else "en"}
        self.text = ""

    def read_to(self, words):
        """Up to the cell that has these words. Gives the value of the last one that ran."""
        value = None
        while words not in self.text:
            cell = self._cells.pop(0)
            self.text += cell.source
            if cell.cell_type == "code":
                *statements, last = ast.parse(cell.source).body
                exec(compile(ast.Module(statements, []), "cell", "exec"), self._names)
                value = eval(ast.unparse(last), self._names)
                if isinstance(value, seglab.Lab):
                    self.panel = HeadlessPanel(value)
        return value

    def click(self, *labels):
        for label in labels:
            assert f"**{label}**" in self.text
            self.panel.click(label)
        return self.panel.text

    def set(self, label, value):
        assert label.removesuffix(", typed").split(" (")[0] in self.text
        control = self.panel.control(label)
        setattr(control, "label" if hasattr(control, "options") else "value", value)
        return self.panel.text

    def finish(self):
        """The text of the last cell's report."""
        page = self.read_to("all_pages")._repr_html_()
        assert not self._cells
        return " ".join(html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page)).split())


def test_lesson_0_keeps_the_scores_from_before_a_word_was_added():
    lesson = Lesson("0-what-is-a-word")
    lesson.read_to("lab0 =")
    lesson.set("ambiguous", AMBIGUOUS[1])
    assert "jieba" in lesson.click("Side by side")
    lesson.read_to("Fix a word")
    lesson.click("Score")
    lesson.set("gold words", "gold.txt")
    f1 = re.search(r"monpa ([\d.]+%)", lesson.click("Score them"))[1]
    lesson.click("Dictionary")
    lesson.set("word", "白天")
    lesson.click("Add it")
    assert lesson.read_to("match=match") == {
        "forced": "他/在/成大/讀書/，/颱風/造/成大/量/損失/。",
        "gentle": "他/在/成大/讀書/，/颱風/造成/大量/損失/。",
    }
    kept = lesson.finish()
    assert "gold.txt · no dictionary" in kept
    assert f"monpa {f1}" in kept


@pytest.mark.slow
def test_lesson_1_shows_the_peaks_that_its_answers_give():
    lesson = Lesson("zh-TW/1-batching-and-memory")
    lesson.read_to("lab1 =")
    lesson.panel.click("逐列", "一次全部", "分批")
    lesson.panel.set("列數", 2)  # in place of 30, to save a minute
    assert "比較 5 次執行" in lesson.click("全部比較")
    lesson.panel.set("列數", 30)
    lesson.read_to("為什麼要先切句")
    lesson.click("記憶體", "上方的設定", "照文章的方式測量")
    given, by_monpa, by_seglab = lesson.read_to("import monpa")
    assert by_monpa <= 200 < by_seglab == given

    def padding_and_peak():
        text = lesson.panel.text
        return re.search(r"填充占 (\S+)%", text)[1], re.search(r"配置峰值為 (\d+) MiB", text)[1]

    lesson.read_to("練習 3")
    lesson.click("分批")
    assert padding_and_peak() == ("28.7", "63")
    lesson.set("依長度排序", True)
    assert padding_and_peak() == ("5.4", "62")
    lesson.set("依長度排序", False)
    lesson.panel.set("輸入批次大小", 16)
    assert "配置 109 MiB" in lesson.click("執行")
    assert "從 63 MiB 變成 109 MiB" in lesson.text
    kept = lesson.finish()
    for found in "一次全部", "分批 8", "分批 16", "109 MiB", "文章":
        assert found in kept


@pytest.mark.slow
def test_lesson_2_runs_out_where_it_says():
    lesson = Lesson("2-tuning-and-running-out")
    lesson.read_to("lab2 =")
    lesson.click("more")
    lesson.set("memory cap", "128 MiB")
    lesson.set("GPU", "128 MiB GPU")
    assert "would not fit" in lesson.click("all at once")
    assert "The lab stopped batch 1" in lesson.click("Run")
    assert "30 of 30 rows equal cut" in lesson.click("chunked", "Run")
    assert "would not fit" not in lesson.set("batch size, typed", 16).split("Measure")[0]
    assert "would not fit" in lesson.set("batch size, typed", 17).split("Measure")[0]
    lesson.read_to("but it is 16")

    lesson.read_to("Let the lab choose")
    lesson.set("memory cap", "")
    lesson.click("Tune")
    lesson.panel.set("seconds", 3)
    chosen = re.search(r"Use batch size \d+", lesson.click("Find the batch size"))[0]

    lesson.read_to("Exercise 3")
    lesson.click("Batching", "use all", "all at once", "Memory", "the settings above")
    lesson.set("GPU", "T4")
    assert "On a simulated T4 this fits" in lesson.set("data", "×8")
    assert "would not fit on a simulated T4" in lesson.set("data", "×16")
    assert "On a simulated L4 this fits" in lesson.set("GPU", "L4")

    lesson.set("data", "×1")
    lesson.set("rows", 2)  # in place of 30, to save a minute
    lesson.set("repeats", 3)
    lesson.click("chunked")
    for size in 7, 8:
        lesson.set("batch size, typed", size)
        lesson.click("Run")
    kept = lesson.finish()
    for found in "over the cap", "chunked 7", "chunked 8", chosen:
        assert found in kept


def test_lesson_3_keeps_the_stages_from_another_page():
    lesson = Lesson("zh-TW/3-tokenizers-and-upgrades")
    lesson.read_to("lab3 =")
    lesson.panel.set("請輸入", "台北ＭＲＴ Map")
    lesson.read_to("練習 3")  # its race needs the network, and has tests of its own
    lesson.panel.click("批次")
    assert "台 北 m r t" in lesson.finish()


def test_lesson_4_leaves_six_words_of_a_long_row():
    lesson = Lesson("4-vocabulary-and-padding")
    lesson.read_to("lab4 =")
    lesson.click("Build vocabulary")
    lesson.set("min_freq", 3)
    lesson.read_to("Exercise 3")
    size = re.search(r"[\d,]+ words \+ 4", lesson.set("min_freq", 1))[0]
    lesson.set("sos and eos", True)
    lesson.set("fix_length (0: none)", 8)
    first_row = re.search(r'data-grid="padded".*?</tr>', lesson.panel.html)[0]
    start, *words, end = map(html.unescape, re.findall(r">([^<]+)</td>", first_row))
    assert (start, len(words), end) == ("<sos>", 6, "<eos>")
    assert "<pad>" not in words
    assert size in lesson.finish()
