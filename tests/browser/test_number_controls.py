"""What a control shows in the browser is what the kernel holds, however it was worked."""

import json
import random

import pandas as pd
import pytest
from jupyter_driver import Panel

import seglab

WORDS = pd.DataFrame({"text": [f"w{n} w{n // 2}" for n in range(600)]})

# A lab on those words, and a button that makes the kernel say what it holds.
CELL = """import json, ipywidgets, pandas, seglab
from IPython.display import display
words = pandas.DataFrame({"text": [f"w{n} w{n // 2}" for n in range(600)]})
lab = seglab.Lab(words, device="cpu", card="256M", rows=600)

def find(kind, widget=lab._frame):
    if widget.layout.display != "none":
        if isinstance(widget, kind):
            yield widget
        for child in getattr(widget, "children", ()):
            yield from find(kind, child)

[track] = (each for each in find(ipywidgets.FloatSlider) if each.description == "batch size")
reported, receive = [], track.set_state
track.set_state = lambda sent: (reported.append(sent), receive(sent))

def answer(_):
    batching, vocabularies = lab._batching, [
        each.value[1] for each in lab._state.results if isinstance(each.value, tuple)
    ]
    held = {
        "rows": lab._state.selection.count,
        "max tokens": batching.max_tokens,
        "repeats": batching.repeats,
    }
    if lab._state.page == "batching":
        held["batch size, typed"] = batching.batch_size
    if vocabularies:
        held["vocabulary's words"] = len(vocabularies[-1]) - 4
    boxes = {each.description: each.value for each in find(ipywidgets.BoundedIntText)}
    count = json.loads(told.value)["count"] + 1
    runs = [run.settings.batch_size for run in lab.runs]
    found = {"boxes": boxes, "held": held, "runs": runs, "from the track": len(reported)}
    told.value = json.dumps({"count": count, **found})

ask, told = ipywidgets.Button(description="ask"), ipywidgets.Label('{"count": 0}')
ask.on_click(answer)
display(ask, told.add_class("told"), lab)"""

BOXES = """root => Object.fromEntries([...root.querySelectorAll("input[type=number]")]
    .filter(box => box.offsetParent)
    .map(box => [box.parentNode.querySelector("label").textContent, Number(box.value)]))"""

# A click and a number in one instant, so that the click's answer crosses the number on the way.
CROSSING = """(box, button) => {
    button.click();
    box.value = 4;
    box.dispatchEvent(new Event("change", {bubbles: true}));
}"""

TYPING = """async (box, numbers) => {
    for (const number of numbers) {
        box.value = number;
        box.dispatchEvent(new Event("change", {bubbles: true}));
        await new Promise(done => setTimeout(done, 60));
    }
}"""


class Worked(Panel):
    def ask(self):
        told = self.page.locator(".told")
        before = json.loads(told.text_content())["count"]
        self.page.get_by_role("button", name="ask", exact=True).dispatch_event("click")
        told.filter(has_text=f'"count": {before + 1},').wait_for()
        return json.loads(told.text_content())

    def quiet(self):
        """The kernel's answer, once nothing is on its way in either direction."""
        before = None
        while True:
            self.wait_until_idle()
            answer = self.ask()
            now = self.root.evaluate(BOXES), {**answer, "count": 0}
            if now == before:
                return answer
            before = now

    def holds(self, expected=None):
        """Checks that every box, the kernel and `expected` agree. Gives the kernel's answer."""
        answer = self.quiet()
        shown = self.root.evaluate(BOXES)
        assert shown == answer["boxes"]
        for label, value in [*answer["held"].items(), *(expected or {}).items()]:
            assert shown.get(label, value) == value, label
        assert set(expected or ()) <= set(shown)
        return answer

    def enter(self, label, text, key="Enter"):
        field = self.field(label)
        field.select_text()
        field.press_sequentially(str(text))
        field.press(key)

    def drag(self, share):
        """Drags the page's track to a share of its length. Gives the number shown on the way."""
        slider = self.hold_and_move(1 - share, share)
        if (readout := slider.locator(".widget-readout:visible")).count():
            shown = readout.text_content()
        else:  # the kernel follows this track, and fills its box
            self.quiet()
            shown = slider.locator("input").input_value()
        self.page.mouse.up()
        return int(shown.replace(",", ""))

    def hold_and_move(self, *shares):
        """Takes the handle to each share of the track in turn, and does not let go."""
        slider = self.root.locator(".sl-slider:visible")
        slider.locator(".noUi-handle, .ui-slider-handle").hover()
        track = slider.locator(".noUi-base, .ui-slider").bounding_box()
        self.page.mouse.down()
        for share in shares:
            self.page.mouse.move(track["x"] + share * track["width"], track["y"], steps=3)
        return slider

    def work_every_box(self, chance, largest=None):
        """Types in each box in view, a number within its range, and drags any track."""
        labels = list(self.holds()["boxes"])
        chance.shuffle(labels)
        for label in labels:
            field = self.field(label)
            least, most = (int(field.get_attribute(each)) for each in ("min", "max"))
            for key in "Enter", "Tab":  # the second before the kernel has answered the first
                value = chance.randint(least, min(most, (largest or {}).get(label, 600)))
                self.enter(label, value, key)
            self.holds({label: value})
            if label.endswith(", typed"):
                self.holds({label: self.drag(chance.uniform(0.1, 0.4))})
        return set(labels)


@pytest.fixture(scope="module")
def panel(jupyter, browser):
    panel = Worked(jupyter, browser, CELL)
    yield panel
    panel.close()


@pytest.fixture
def chance():
    return random.Random(30)


def test_the_batch_size_holds_past_the_end_of_its_track(panel, chance):
    box = "batch size, typed"
    panel.click("Batching")
    panel.enter("rows", 600)
    for size in 32, 512, chance.randint(201, 600), 4:
        panel.enter(box, size)
        panel.holds({box: size})

    largest = seglab.simulate(WORDS, card="256M").largest_batch_size
    assert 200 < largest < 600
    for _ in range(2):
        panel.click("largest that fits")
        panel.holds({box: largest})
        panel.holds({box: panel.drag(chance.uniform(0.1, 0.4))})

    panel.field(box).evaluate(CROSSING, panel.button("largest that fits").element_handle())
    panel.holds({box: 4})
    panel.enter("rows", 12)
    panel.click("Run")
    assert panel.holds({box: 4})["runs"] == [4]


def test_the_page_follows_a_drag_and_no_position_from_the_kernel_comes_back(panel):
    box = "batch size, typed"
    panel.click("Batching")
    panel.enter("rows", 64)
    panel.quiet()
    for share, size in (0, 1), (9 / 16, 32):
        panel.hold_and_move(1, share)
        panel.shows(f"{64 // size} batches ·")
        panel.holds({box: size})
        panel.page.mouse.up()
    panel.holds({box: 32})

    # Faster than the kernel answers, and near each stop of the track.
    sizes = [1, 2, 3, 4, 5, 9, 13, 17, 25, 33, 49, 65, 99, 129, 199, 257, 513, 7]
    before = panel.ask()["from the track"]
    panel.field(box).evaluate(TYPING, sizes)
    assert panel.holds({box: 7})["from the track"] == before


def test_the_other_numbers_of_batching_and_tune(panel, chance):
    panel.click("Batching")
    panel.enter("rows", 30)
    panel.click("fast")
    panel.click("Run")
    panel.quiet()
    for label in "chunked", "more", "Result":
        panel.click(label)
    panel.pick("limit each batch by", "both")
    worked = panel.work_every_box(chance, {"rows": 40})
    assert worked == {"rows", "batch size, typed", "max tokens", "repeats", "page"}
    panel.click("Tune")
    panel.quiet()
    panel.click("this CPU")
    assert panel.work_every_box(chance) == {"rows", "seconds"}
    panel.click("simulated GPU")


def test_the_pages_of_a_long_result(panel):
    panel.enter("rows", 120)
    panel.click("Words")
    panel.click("Dictionary")
    panel.enter("word", "w1")
    assert "page" in panel.holds()["boxes"]
    panel.enter("page", 2)
    panel.holds({"page": 2})
    panel.enter("rows", 30)
    panel.holds({"rows": 30})


def test_a_vocabulary_size_between_two_steps_is_the_one_that_is_trained(panel, chance):
    panel.click("Tokenizer")
    assert panel.work_every_box(chance) == {"rows", "vocabulary, typed"}
    for size in 9001, 450:
        panel.enter("vocabulary, typed", size)
        panel.holds({"vocabulary, typed": size})
    panel.click("Train")
    panel.quiet()
    assert "450 tokens" in panel.root.inner_text()


def test_max_size_follows_a_changing_range_until_it_is_set(panel, chance):
    box = "max_size, typed"
    panel.click("Vocabulary")
    panel.pick("hold out", "none")
    panel.enter("min_freq", 1)
    for rows in 9, 11, *chance.sample(range(12, 600), 1):
        panel.enter("rows", rows)
        assert panel.holds({box: rows})["held"]["vocabulary's words"] == rows
    panel.enter(box, 7)
    for rows in 5, 300:
        panel.enter("rows", rows)
        assert panel.holds({box: min(7, rows)})["held"]["vocabulary's words"] == min(7, rows)
    worked = panel.work_every_box(
        chance, {"min_freq": 3, "fix_length (0: none)": 9, "batch size": 9}
    )
    assert worked == {"rows", "min_freq", box, "batch size", "show batch", "fix_length (0: none)"}


def test_enter_in_a_path_acts_on_what_is_typed_and_on_nothing_else(panel):
    for name, count in ("old.json", 2), ("new.json", 1):
        runs = [seglab.run(WORDS.head(1), batch_size=count, check_rows=0) for _ in range(count)]
        seglab.save_runs(runs, panel.folder / name)

    def clear():
        for label in "Runs", "Clear all", "Save and open":
            panel.click(label)

    panel.click("Batching")
    panel.click("Save and open")
    panel.enter("open saved runs", "old.json")
    assert panel.quiet()["runs"][-2:] == [2, 2]
    clear()
    panel.enter("open saved runs", "new.json")
    assert panel.quiet()["runs"] == [1]
    for label in "Runs", "Remove run 1", "Save and open":
        panel.click(label)
    for _ in range(2):
        panel.field("open saved runs").press("Enter")
        assert panel.quiet()["runs"] == [1]
    assert "already here" in panel.root.inner_text()
