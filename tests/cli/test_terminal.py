"""Real processes, pipes and shells. `make windows-check` runs these on Windows Python too."""

import json
import os
import socket
import subprocess
import sys
import sysconfig
import time
import urllib.request
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

import seglab
from seglab.cli import main
from seglab.shell import command_line

SEGLAB = [sys.executable, "-m", "seglab"]
PIPES = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)

pytestmark = pytest.mark.usefixtures("in_tmp")


def test_an_input_in_the_home_folder_is_guarded(in_tmp, monkeypatch, capsys):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(in_tmp))
    Path("in.csv").write_text("text\n好\n", encoding="utf-8")
    assert main(["cut", f"~{os.sep}in.csv", "-o", "in.csv"]) == 2
    assert "would overwrite an input" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["*.csv", "a?b.csv"])
def test_a_wildcard_that_no_shell_expanded(name, capsys):
    assert main(["cut", name]) == 2
    assert "does not expand * or ?. Name one file, or a folder" in capsys.readouterr().err


def test_a_folder_is_read_in_one_order(in_tmp):
    names = ["B.txt", "a/z.txt", "a.txt", "乙.txt"]
    Path("a").mkdir()
    for name in names:
        Path(name).write_text("好", encoding="utf-8")
    assert seglab.load(in_tmp).file.tolist() == names


def test_chinese_goes_through_pipes_whatever_the_code_page():
    done = subprocess.run([*SEGLAB, "cut", "-"], input="今天很好𠮷\n".encode(), capture_output=True)
    assert done.stdout.decode().replace(" ", "").strip() == "今天很好𠮷", done.stderr


@pytest.mark.parametrize("words", [["cut", "in.txt"], ["tokens", "stages", "好"]])
def test_a_closed_pipe_ends_quietly(words):
    Path("in.txt").write_text("今天天氣很好\n", encoding="utf-8")
    with subprocess.Popen([*SEGLAB, *words], **PIPES) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_printed_command_keeps_its_words_in_this_systems_shell():
    words = ["R&D|a^b.csv", "my data\\", "(a);b,c", "<d>", "it's", ""]
    Path("a b.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    line = command_line([sys.executable, "a b.py", *words])
    assert json.loads(subprocess.run(line, shell=True, **PIPES).stdout) == words
    assert [command_line([each], windows=True) for each in ("%PATH%", "$a", '"&b')] == [None] * 3


@pytest.mark.skipif(not find_spec("jupyterlab"), reason="needs JupyterLab")
def test_seglab_lab_serves_the_lessons_and_its_terminal_has_seglab(in_tmp):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [*SEGLAB, "lab", "--no-browser", f"--port={port}", "--lang=zh-TW"]
    address = f"http://127.0.0.1:{port}/api/contents/zh-TW/0-quick-start.ipynb?token=secret"
    places = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"], str(in_tmp))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    found = None
    with psutil.Popen(
        words, env=os.environ | places | {"JUPYTER_TOKEN": "secret"}, **PIPES
    ) as server:
        try:
            for _ in range(120):
                time.sleep(1)
                with suppress(OSError):
                    found = json.load(opener.open(address, timeout=30))
                    break
            assert found and "seglab.Lab" in json.dumps(found["content"])
            if os.name == "posix":
                opener.open(f"http://127.0.0.1:{port}/api/terminals?token=secret", b"{}")
                answer = in_first_terminal(port, "command -v seglab")
                assert str(Path(sysconfig.get_path("scripts"), "seglab")) in answer
        finally:
            server.kill()


def in_first_terminal(port, line):
    from websocket import create_connection

    address = f"ws://127.0.0.1:{port}/terminals/websocket/1?token=secret"
    with closing(create_connection(address, timeout=120, http_no_proxy=["*"])) as terminal:
        terminal.send(json.dumps(["stdin", f"{line}; echo done-$((6 * 7)); exit\n"]))
        printed = ""
        while "done-42" not in printed:
            kind, text = json.loads(terminal.recv())
            printed += text if kind == "stdout" else ""
    return printed
