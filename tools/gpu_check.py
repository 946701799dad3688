"""Run all that a CUDA GPU can prove, as `make gpu-check` does.

    tools/gpu_check.py FOLDER

Each step's output goes to a file in FOLDER. A step that fails or runs out of time does not stop
the others, and the exit status is then 1. The steps that set an estimate beside a measured time are
also printed, since a time outside its range fails nothing.
"""

import subprocess
import sys
import time
from pathlib import Path

PRINTED = "doctor", "estimates"


def steps(folder):
    """Each with its seconds, which add up to under ten minutes."""
    return {
        "doctor": (130, ["-m", "seglab", "doctor", "--gpu", "-o", folder / "runs.json"]),
        "estimates": (45, ["benchmarks/estimates.py"]),
        "tests": (140, ["-m", "pytest", "-m", "gpu", "-v"]),
        "fits": (60, ["benchmarks/fits.py", "10"]),
        "exactness": (50, ["benchmarks/exactness.py", "--device", "cuda"]),
        "engine": (150, ["benchmarks/engine.py", "--device", "cuda"]),
    }


def outcome(arguments, seconds, log):
    command = [sys.executable, "-u", *arguments]
    try:
        done = subprocess.run(command, stdout=log, stderr=log, timeout=seconds)
    except subprocess.TimeoutExpired:
        return "ran out of time"
    return "failed" if done.returncode else "passed"


def main(folder):
    import torch

    if not torch.cuda.is_available():
        return "gpu-check needs a CUDA GPU. `seglab doctor` says why there is none."
    folder.mkdir(parents=True, exist_ok=True)
    outcomes = []
    for name, (seconds, arguments) in steps(folder).items():
        started, path = time.monotonic(), folder / f"{name}.txt"
        with path.open("w") as log:
            outcomes.append(outcome(arguments, seconds, log))
        print(f"{name}: {outcomes[-1]} in {time.monotonic() - started:.0f} s, {path}", flush=True)
        if name in PRINTED:
            print(path.read_text(errors="replace"), flush=True)
    return int(set(outcomes) != {"passed"})


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
