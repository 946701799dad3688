"""Each lesson done in order in a real kernel, as a student does it, in one of its languages.

The languages have the same code, which test_lessons.py checks. All the lessons share one kernel.
"""

import ast
import html
import re

import nbformat
import pytest
from folders import ROOT
from kernel import Kernel, KernelPanel
from small_models import saved
from transformers import AutoModel

import seglab

pytestmark = pytest.mark.examples

WIDGET = "application/vnd.jupyter.widget-view+json"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class Lesson:
    """Runs a lesson's cells, and works only those controls that the text so far has named."""

    def __init__(self, kernel, path):
        self.kernel, self.text = kernel, ""
        self._cells = nbformat.read(path, 4).cells
        self._outputs = []

    def read_to(self, words):
        """Up to the cell that has these words. Gives the last output, by its formats."""
        while words not in self.text:
            cell = self._cells.pop(0)
            self.text += cell.source
            if cell.cell_type == "code":
                self._outputs += self.kernel.run(cell.source)
                if made := re.search(r"(\w+) = seglab.Lab", cell.source):
                    self.panel = KernelPanel(self.kernel, made[1])
        return self._outputs[-1].get("data")

    def value_at(self, words):
        """Reads to the cell that has these words, and gives the value that it shows."""
        return ast.literal_eval(self.read_to(words)["text/plain"])

    def click(self, *labels):
        for label in labels:
            assert f"**{label}**" in self.text
            self.panel.click(label)
        return self.panel.text

    def set(self, label, value):
        assert label.removesuffix(", typed").split(" (")[0] in self.text
        self.panel.set(label, value)
        return self.panel.text

    def check_outputs(self):
        """Every code cell has run, one has shown a panel, and none has warned."""
        assert not [cell for cell in self._cells if cell.cell_type == "code"]
        shown = [each.data for each in self._outputs if "data" in each]
        widgets = [each["text/plain"] for each in shown if WIDGET in each]
        assert sum(text.startswith("seglab") for text in widgets) == 1  # others are progress bars
        assert not [each for each in self._outputs if "Warning" in each.get("text", "")]

    def finish(self):
        """Runs the remaining cells, and gives the text of the last one's report."""
        page = self.read_to("all_pages")["text/html"]
        self.check_outputs()
        return " ".join(html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page)).split())


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    kernel = Kernel(tmp_path_factory.mktemp("kernel"))
    yield kernel
    kernel.close()


@pytest.fixture
def open_lesson(kernel, tmp_path, cache_folder):
    """Opens a notebook with no variables, in an empty folder."""
    kernel.reset(tmp_path, cache_folder)
    return lambda name, folder="notebooks": Lesson(kernel, ROOT / folder / f"{name}.ipynb")


def test_every_lesson_has_a_test_here():
    source = (ROOT / "tests" / "test_lesson_steps.py").read_text("utf-8")
    opened = set(re.findall(r'open_lesson\("(?:zh-TW/)?([\w-]+)"\)', source))
    assert opened == {path.stem for path in ROOT.glob("notebooks/*.ipynb")}


def test_the_quick_start_opens_a_panel(open_lesson):
    lesson = open_lesson("zh-TW/0-quick-start")  # .ci/installs runs the English one
    lesson.read_to("lab =")
    lesson.check_outputs()
    assert "2 批 · 填充占" in lesson.panel.text


def test_lesson_0_keeps_the_scores_from_before_a_word_was_added(open_lesson):
    lesson = open_lesson("0-what-is-a-word")
    lesson.read_to("lab0 =")
    lesson.set("ambiguous", "學生會長期關心校園活動。")
    assert "jieba" in lesson.click("Side by side")
    lesson.read_to("Fix a word")
    lesson.click("Score")
    lesson.set("gold words", "gold.txt")
    f1 = re.search(r"monpa ([\d.]+%)", lesson.click("Score them"))[1]
    lesson.click("Dictionary")
    lesson.set("word", "白天")
    lesson.click("Add it")
    assert lesson.value_at("match=match") == {
        "forced": "他/在/成大/讀書/，/颱風/造/成大/量/損失/。",
        "gentle": "他/在/成大/讀書/，/颱風/造成/大量/損失/。",
    }
    kept = lesson.finish()
    assert "gold.txt · no dictionary" in kept
    assert f"monpa {f1}" in kept


def test_lesson_1_shows_the_peaks_that_its_answers_give(open_lesson):
    lesson = open_lesson("zh-TW/1-batching-and-memory")
    seconds = lesson.value_at("simulations = ")
    assert 4.5 < seconds["per_row"] < 6
    assert seconds["all_at_once"] == pytest.approx(seconds["chunked"], rel=0.05)
    assert "瓶頸是等待" in lesson.read_to("逐列為什麼比較慢")["text/plain"]
    lesson.read_to("lab1 =")
    lesson.panel.set("輸入批次大小", 1)
    assert "瓶頸是啟動" in lesson.panel.text
    lesson.panel.set("輸入批次大小", 8)
    lesson.panel.click("逐列", "一次全部", "分批")
    lesson.panel.set("列數", 2)  # in place of 30, to save a minute
    assert "比較 5 次執行" in lesson.click("全部比較")
    lesson.panel.set("列數", 30)
    lesson.read_to("為什麼要先切句")
    assert "CPU 上最快的分批方式" in lesson.click("這台的 CPU")
    lesson.click("模擬的 GPU", "記憶體", "上方的設定", "照文章的方式測量")
    given, by_monpa, by_seglab = lesson.value_at("import monpa")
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


def test_lesson_2_runs_out_where_it_says(open_lesson):
    lesson = open_lesson("2-tuning-and-running-out")
    lesson.read_to("lab2 =")
    lesson.click("more")
    lesson.set("memory cap", "128 MiB")
    lesson.set("GPU", "128 MiB GPU")
    assert "would not fit" in lesson.click("all at once")
    assert "The lab stopped batch 1" in lesson.click("Run")
    lesson.click("chunked")
    lesson.set("batch size, typed", 8)
    assert "30 of 30 rows equal cut" in lesson.click("Run")
    assert "would not fit" not in lesson.set("batch size, typed", 16).split("Measure")[0]
    assert "would not fit" in lesson.set("batch size, typed", 17).split("Measure")[0]
    lesson.read_to("but it is 16")

    lesson.read_to("Find the bend")
    lesson.set("memory cap", "")
    lesson.set("GPU", "T4")
    assert "It is past the bend" in lesson.click("Tune")
    assert "It is past the bend" in lesson.read_to("What to notice")["text/plain"]
    lesson.click("this CPU")
    lesson.panel.set("seconds", 3)
    chosen = re.search(r"Use batch[^:]+", lesson.click("Find the best way"))[0]

    lesson.read_to("Exercise 3")
    lesson.click(
        "Batching", "simulated GPU", "use all", "all at once", "Memory", "the settings above"
    )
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


def test_lesson_3_keeps_the_stages_from_another_page(open_lesson):
    lesson = open_lesson("zh-TW/3-tokenizers-and-upgrades")
    lesson.read_to("lab3 =")
    lesson.panel.set("請輸入", "台北ＭＲＴ Map")
    lesson.read_to("練習 3")  # its race needs the network, and has tests of its own
    lesson.panel.click("批次")
    assert "台 北 m r t" in lesson.finish()


def test_lesson_4_leaves_six_words_of_a_long_row(open_lesson):
    lesson = open_lesson("4-vocabulary-and-padding")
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


def test_lesson_5_can_be_handed_in_with_no_exercise_solved(open_lesson, tmp_path):
    lesson = open_lesson("5-your-own-strategy")
    lesson.read_to("The lab refuses it")
    lesson.click("yours")
    assert "in_order left out 7 sentences" in lesson.set("function", "in_order")
    lesson.read_to("simulation =")
    lesson.kernel.do("df = df.head(2)")  # the browser's test of this lesson hands in all 100 rows
    lesson.finish()
    [run] = seglab.load_runs(tmp_path / "B1001.json")
    assert (run.name, run.strategy, run.check.passed) == ("B1001", "mine", True)


def test_the_solutions_have_the_padding_that_they_say_and_are_marked(open_lesson, tmp_path):
    lesson = open_lesson("5-your-own-strategy.zh-TW", "docs/solutions")
    lesson.read_to("## 作業")
    lesson.click("自訂")
    assert "填充占 28.7%" in lesson.set("函式", "in_order")
    assert "填充占 5.4%" in lesson.set("函式", "by_length")
    assert "7 批" in lesson.set("函式", "by_budget")
    lesson.read_to("simulation =")
    found = lesson.kernel.value("simulation.fits, simulation.batches, f'{simulation.padding:.1%}'")
    assert found == (True, 12, "3.7%")
    lesson.kernel.do("df = df.head(2)")
    lesson.finish()
    [marks] = seglab.load(tmp_path / "marks.csv").to_dict("records")
    assert (marks["name"], marks["simulated_fits"]) == ("B1001", "True")


@pytest.mark.parametrize("encoder", ["small", pytest.param("downloaded", marks=pytest.mark.slow)])
def test_lesson_6_fails_its_check_until_both_bugs_are_fixed(open_lesson, tmp_path, encoder):
    if encoder == "small":  # transformers takes a folder of that name, and asks no server
        saved(tmp_path / ENCODER, AutoModel)
    lesson = open_lesson("6-your-own-model")
    lesson.read_to("Fix both bugs")
    assert f'"{ENCODER}"' in lesson.text
    assert "gradients" in lesson.panel.text.lower()
    assert "A mean takes in the padding" in lesson.click("Run", "Result")
    lesson.read_to("What to notice")
    lesson.click("Run")
    assert lesson.kernel.value("[run.check.passed for run in lab6.runs]") == [False, True]
    before, after = lesson.kernel.value("[run.memory.peak_allocated for run in lab6.runs]")
    assert after < before

    lesson.read_to("Exercise 1")  # the second exercise downloads 400 MB
    assert lesson.kernel.value("size") > 0
    lesson.kernel.run("network.train()")
    lesson.panel.click("Runs")
    assert "Dropout is left on" in lesson.click("Run")
    lesson.read_to("The check compares float16")
    assert lesson.kernel.value("_.passed, _.effect.dtype") == (True, "float16")
    options, rows, size = lesson.value_at("vectors.parquet")
    assert (set(options), rows) == (
        {"batch_size", "max_tokens", "sort"},
        lesson.kernel.value("len(df)"),
    )
    assert size == (32 if encoder == "small" else 384)
    assert "embed" in lesson.finish()
