"""`seglab doctor`: what is installed, what works, and what to do where something does not."""

import argparse
import platform
import re
import shutil
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from seglab.errors import SeglabError
from seglab.files.destination import check_writable, expanded, reporting_failure
from seglab.progress import finish_with_bar
from seglab.runs.strategies import FAST
from seglab.views.formatting import text_table
from seglab.wording import Message, say

HELP = "show versions, device and fonts, and how to fix any problem"

_GOOD, _WARNING, _BAD = "✓", "△", "✕"
_SENTENCE = "今天天氣很好，我們去陽明山賞花。"
_Line = tuple[str, str | Message, str | Message]  # a sign, a subject and what was found


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gpu", action="store_true", help="prove a CUDA GPU, in about a minute")
    parser.add_argument(
        "-o",
        "--output",
        type=expanded,
        default="gpu-runs.json",
        help="where --gpu saves its runs (default: gpu-runs.json)",
    )


def main(args: argparse.Namespace) -> int:
    """Returns 1 if something is broken. A warning, such as a missing font, does not count."""
    findings = [*_packages(), *_front_end()]
    for subject, examine in (
        ("setup.device", _device),
        ("setup.why_device", _why_device),
        ("setup.model", _model),
        ("batching.allocated_cpu", _tensors),
        ("setup.font", _font),
    ):
        try:
            sign, found = examine()
        except SeglabError as error:
            sign, found = _BAD, error.message
        except Exception as error:  # a broken install can fail in any way
            sign, found = _BAD, Message("setup.failed", error=f"{type(error).__name__}: {error}")
        findings.append((sign, Message(subject), found))
    status = _print(findings, args.lang)
    return max(status, _prove_gpu(args.output, args.lang)) if args.gpu else status


def _prove_gpu(output: Path, lang: str) -> int:
    from seglab.probes.context import RunContext
    from seglab.runs.gpu_check import check_gpu
    from seglab.runs.records import Run
    from seglab.runs.saved_runs import save_runs

    with reporting_failure(output):
        check_writable(output)
    runs: list[Run] = []
    try:
        outcomes = finish_with_bar(check_gpu(RunContext.on(), runs.append))
    finally:  # what ran before a crash is the best evidence of its cause
        if runs:
            print(f"\n{say('setup.runs_saved', lang, path=save_runs(runs, output))}\n")
    findings: list[_Line] = []
    for each in outcomes:
        otherwise = _BAD if each.required else _WARNING
        findings.append((_GOOD if each.passed else otherwise, each.subject, each.found))
    return _print(findings, lang)


def _print(findings: list[_Line], lang: str) -> int:
    """Prints the findings as a table. Returns the exit status: 1 if any is bad."""
    first, *rest = (
        [cell if isinstance(cell, str) else cell.text(lang) for cell in finding]
        for finding in findings
    )
    print(text_table(first, rest))
    return int(any(sign == _BAD for sign, _, _ in findings))


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _packages() -> Iterator[_Line]:
    yield _GOOD, "seglab", metadata.version("seglab")
    yield _GOOD, "Python", f"{platform.python_version()}, {platform.system()} {platform.machine()}"
    for needed in map(Requirement, metadata.requires("seglab") or ()):
        if needed.marker:
            continue
        found = _version(needed.name)
        if found and needed.specifier.contains(found, prereleases=True):
            yield _GOOD, needed.name, found
        elif found:
            yield _WARNING, needed.name, Message("setup.wrong_version", found=found, needed=needed)
        else:
            yield _BAD, needed.name, Message("setup.missing", found=found, needed=needed)


def _front_end() -> Iterator[_Line]:
    if _version("google-colab"):
        if not re.match(r"7\.", _version("ipywidgets") or ""):
            yield _BAD, "Colab", Message("setup.colab_widgets")
        return
    versions = {name: _version(name) for name in ("jupyterlab", "notebook")}
    found = [f"{name} {version}" for name, version in versions.items() if version]
    if found:
        yield _GOOD, "Jupyter", ", ".join(found)
    else:
        yield _WARNING, "Jupyter", Message("setup.no_front_end")


def _device() -> tuple[str, Message]:
    from seglab.engine.devices import available_devices, in_colab
    from seglab.probes.context import RunContext
    from seglab.sizes import format_size

    context = RunContext.on()
    machine, total = context.machine(), format_size(context.probe.total)
    if context.probe.kind != "cpu":
        return _GOOD, Message("setup.gpu", device=machine.device, name=machine.name, total=total)
    cpu = Message("setup.cpu", name=machine.name, threads=machine.threads, total=total)
    if shutil.which("nvidia-smi") and "cuda" not in available_devices() and not in_colab():
        return _WARNING, Message("setup.unused_card", cpu=cpu)
    return (_WARNING, Message("setup.colab_cpu", cpu=cpu)) if in_colab() else (_GOOD, cpu)


def _why_device() -> tuple[str, Message]:
    from seglab.engine.devices import auto_choice, available_devices

    chosen, reason = auto_choice()
    return _GOOD if chosen == available_devices()[0] else _WARNING, reason


def _model() -> tuple[str, Message]:
    import pandas as pd

    from seglab.runs.comparing import run

    result = run(pd.DataFrame({"text": [_SENTENCE]}), strategy=FAST.name)
    words = " ".join(result.words.iloc[0])
    if result.check.passed:
        return _GOOD, Message("setup.model_agrees", words=words)
    return _BAD, Message("setup.model_differs", words=words)


def _tensors() -> tuple[str, Message]:
    from seglab.probes.tensor_watch import allocator_reports

    if allocator_reports():
        return _GOOD, Message("setup.tensors_measured")
    return _WARNING, Message("setup.tensors_estimated")


def _font() -> tuple[str, Message]:
    from seglab.views.fonts import chinese_font

    if font := chinese_font():
        return _GOOD, Message("panel.verbatim", text=font)
    return _WARNING, Message("setup.no_font")
