"""Take the pictures in assets/ from the real panel, as `make screenshots` does.

    tools/screenshots.py [--width 800] [--into FOLDER] [SCENE ...]

The figures in them are real, so take them while the machine is otherwise idle.
"""

import argparse
import io
import tempfile
from contextlib import closing
from pathlib import Path

from jupyter_driver import Panel, Server, chromium
from pictures import small_png, with_palette
from PIL import Image

ASSETS = Path(__file__).parents[1] / "assets"
ANIMATION_HEIGHT = 731  # down to the run's sentence


def finish(panel, button, text):
    panel.click(button)
    panel.shows(text)
    panel.wait_until_idle()


def batching(panel):
    finish(panel, "Compare all", "Run 5")
    panel.pick("showing", "4. chunked 8")
    panel.shows("Run 4")


def batching_chinese(panel):
    batching(panel)
    panel.click("中文")
    panel.shows("第 4 次執行")
    panel.click("斷詞結果")
    panel.shows("顯示詞性")


def batching_dark(panel):
    finish(panel, "Compare all", "Run 5")
    panel.click("Stages")
    finish(panel, "Time the stages", "Where the time goes")


def simulation(panel):
    panel.click("use all")
    panel.shows("sample · 100 rows")
    panel.click("more")
    panel.pick("data", "×16")
    panel.click("more")
    panel.click("all at once")
    panel.click("Simulation")
    panel.shows("runs out of memory")


def tune(panel):
    panel.click("Tune")
    finish(panel, "Find the batch size", "Use batch size")


def tokenizer(panel):
    panel.click("Tokenizer")
    panel.shows("the decoded text")


def vocabulary(panel):
    panel.click("use all")
    panel.shows("sample · 100 rows")
    panel.click("fast")
    finish(panel, "Run", "Run 1")
    finish(panel, "Vocabulary", "Bucketed by length")


def animation(panel):
    """Yields how long to hold each frame, in milliseconds."""
    yield 1200
    panel.click("all at once")
    panel.shows("1 batch ·")
    yield 1200
    finish(panel, "Run", "Run 1")
    yield 2600
    panel.click("chunked")
    panel.shows("batches ·")
    yield 900
    panel.field("sort by length").check()
    yield 1200
    finish(panel, "Run", "Run 2")
    yield 2600
    panel.click("fast")
    finish(panel, "Run", "Run 3")
    yield 4000


def save_animation(panel, path):
    frames, durations = [], []
    for duration in animation(panel):
        picture = Image.open(io.BytesIO(panel.screenshot()))
        frame = Image.new("RGB", (picture.width, ANIMATION_HEIGHT), "white")
        frame.paste(picture)
        frames.append(with_palette(frame))
        durations.append(duration)
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0)


_STILLS = batching, batching_chinese, batching_dark, simulation, tune, tokenizer, vocabulary
SCENES = {scene.__name__.replace("_", "-"): scene for scene in (*_STILLS, animation)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=SCENES, help=", ".join(SCENES))
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--into", type=Path, default=ASSETS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        server = Server(Path(home))
        try:
            for name in args.scenes:
                moving = name == "animation"
                look = {"width": args.width, "dark": "dark" in name, "scale": 1 if moving else 1.5}
                with closing(
                    Panel(server, browser, "import seglab\nseglab.Lab()", **look)
                ) as panel:
                    if moving:
                        save_animation(panel, args.into / f"{name}.gif")
                    else:
                        SCENES[name](panel)
                        (args.into / f"{name}.png").write_bytes(small_png(panel.screenshot()))
                print(name)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
