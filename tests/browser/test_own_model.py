import re

from small_models import saved


def test_a_classifier_by_name_its_largest_batch_and_its_check(open_panel, tmp_path):
    panel = open_panel("import seglab\nseglab.Lab(device='cpu')")
    panel.click("your model")
    panel.type("Hugging Face name or folder", saved(tmp_path / "classifier"))
    panel.shows("truncation drops")
    panel.wait_until_idle()
    panel.click("largest that fits")
    panel.shows("All 30 fit in one batch on a simulated T4")
    panel.click("Run")
    panel.shows(re.compile(r"same as one at a time\s+✓\s30 / 30"))
    panel.click("Result")
    panel.shows("'label': 'LABEL_")


def test_opening_on_an_endless_function_can_be_cancelled(open_panel):
    panel = open_panel(
        "import seglab\ndef endless(texts):\n    while True: pass\nseglab.Lab(model=endless)"
    )
    panel.shows("to see its tensors")
    panel.click("Cancel")
    panel.shows("has not yet run on these rows")
    panel.wait_until_idle()
