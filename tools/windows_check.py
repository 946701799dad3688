"""Run tests on Windows Python under Wine, on code pages 950 and 1252, as `make windows-check` does.

    tools/windows_check.py [PYTEST ARGUMENTS]

It needs micromamba, and Debian's wine, wine64, locales and binutils-mingw-w64-x86-64. All that it
installs goes into .windows/. Wine is not Windows: it shows paths, pipes, quoting and encodings.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
HOME = ROOT / ".windows"
PYTHON = HOME / "python"
LOCALES = {950: "zh_TW", 1252: "en_US"}
TESTS = ["tests/cli/test_terminal.py", "tests/files/reading", "tests/runs/test_marks.py"]
TESTS += ["tests/released/test_stored_files.py", "tests/runs/test_own_strategy.py"]


def call(*words):
    subprocess.run(list(map(str, words)), check=True)


def install_python():
    call(
        "micromamba",
        "create",
        "-qy",
        "-p",
        PYTHON,
        "--platform=win-64",
        "-c",
        "conda-forge",
        "python=3.11",
    )
    shutil.rmtree(PYTHON / "lib", ignore_errors=True)  # Wine would take it for Lib
    # Packages written in Rust want this DLL, and Wine 8 has its one function under another name.
    exports = HOME / "random.def"
    exports.write_text("LIBRARY bcryptprimitives\nEXPORTS ProcessPrng=advapi32.SystemFunction036\n")
    call("x86_64-w64-mingw32-ld", exports, "--shared", "-e0", "-o", PYTHON / "bcryptprimitives.dll")
    for name in LOCALES.values():
        call("localedef", "-f", "UTF-8", "-i", name, HOME / f"{name}.UTF-8")


def install_packages():
    """With uv, since pip would choose dependencies for Linux."""
    for_windows = "--python-platform=windows", "--python-version=3.11"
    wanted = f"{ROOT}[lab,jieba]", "torch==2.13.0", "pytest", "hypothesis", "odfpy", "xlwt"
    place = f"--target={PYTHON / 'Lib/site-packages'}", "--reinstall-package=seglab"
    call(sys.executable, "-m", "uv", "pip", "install", "-q", *for_windows, *place, *wanted)


def in_wine(locale, *words):
    """Its exit status. Its output goes through a pipe, since Wine cannot write to a file."""
    settings = {
        "WINEPREFIX": str(HOME / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winedbg.exe=",  # NumPy needs the real one
        "KMP_AFFINITY": "disabled",  # or torch's OpenMP fails
        "LOCPATH": str(HOME),
        "LC_ALL": f"{locale}.UTF-8",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(
        ["wine", *words], cwd=ROOT, env=os.environ | settings, **pipes
    ) as process:
        for line in process.stdout:
            print(line.decode(errors="replace").rstrip(), flush=True)
    return process.returncode


def main(*arguments):
    HOME.mkdir(exist_ok=True)
    if not (HOME / "wine").exists():
        install_python()
        in_wine("en_US", "winecfg", "-v", "win10")
    install_packages()
    failed = False
    for page, locale in LOCALES.items():
        print(f"== Code page {page}", flush=True)
        check = f"import locale; assert locale.getencoding() == 'cp{page}'"
        for words in ["-c", check], ["-m", "pytest", "-q", *(arguments or TESTS)]:
            failed |= bool(in_wine(locale, PYTHON / "python.exe", *words))
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
