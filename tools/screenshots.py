"""Take the pictures in assets/ with `seglab screenshot`, as `make screenshots` does.

    tools/screenshots.py [PICTURE ...]

The figures in them are real, so take them while the machine is otherwise idle. Every picture of the
Batching page shows the runs in assets/runs.json, which are recorded again if that file is deleted.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from pictures import small_png, with_palette
from PIL import Image

import seglab

ASSETS = Path(__file__).parents[1] / "assets"
RUNS = ASSETS / "runs.json"
SEGLAB = sys.executable, "-m", "seglab"
RECORDING = "--rows", "100", "--batch-size", "32", "--repeats", "3"
STILLS = {
    "batching": "RUNS --strategy chunked",
    "batching-chinese": "RUNS --strategy chunked --lang zh-TW",
    "batching-dark": "RUNS --shown 4 --theme dark --tab memory",
    "simulation": "--rows 100 --strategy all_at_once --card 1GiB --tab simulation",
    "words": "--page words --press 'Side by side' --press 'Compare on the data'",
    "tune": "--page tune",
    "tokenizer": "--page tokenizer",
    "vocabulary": "--page vocabulary --rows 100 --press 'Build vocabulary'",
}
ANIMATION_HEIGHT = 672  # down to the charts
FRAME_MILLISECONDS = 2600


def screenshot(flags, path):
    arguments = [RUNS if each == "RUNS" else each for each in shlex.split(flags)]
    subprocess.run([*SEGLAB, "screenshot", *arguments, "-o", path], check=True)
    return path


def save_animation(path):
    frames = []
    with tempfile.TemporaryDirectory() as folder:
        for number in range(2, 6):
            picture = Image.open(screenshot(f"RUNS --shown {number} --scale 1", f"{folder}/0.png"))
            frames.append(with_palette(picture.crop((0, 0, picture.width, ANIMATION_HEIGHT))))
    frames[0].save(
        path, save_all=True, append_images=frames[1:], duration=FRAME_MILLISECONDS, loop=0
    )


def main(*names):
    if not RUNS.exists():
        RUNS.write_bytes(subprocess.check_output([*SEGLAB, "compare", *RECORDING, "--json"]))
    for name in names or [*STILLS, "report", "timeline", "animation"]:
        if name == "animation":
            save_animation(ASSETS / "animation.gif")
        elif name == "report":
            subprocess.run([*SEGLAB, "report", RUNS, "-o", ASSETS / "report.png"], check=True)
        elif name == "timeline":
            found = seglab.simulate(seglab.sample(), "text", batch_size=8)
            seglab.report(found).save(ASSETS / "timeline.png", chart="timeline")
        else:
            path = screenshot(f"{STILLS[name]} --scale 1.5", ASSETS / f"{name}.png")
            path.write_bytes(small_png(path.read_bytes()))
        print(name)


if __name__ == "__main__":
    main(*sys.argv[1:])
