import os
import stat
import sys

import pandas as pd
import pytest

from seglab import SeglabError
from seglab.files.destination import opened
from seglab.files.writing import Output, format_of, save

TABLE = pd.DataFrame({"words": [["甲"]]})
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links, modes and pipes")


def test_a_failure_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "out.txt"
    path.write_bytes(b"earlier")
    with pytest.raises(KeyboardInterrupt), opened(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"earlier")]


@posix
def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    target, link = tmp_path / "target.txt", tmp_path / "link.txt"
    target.touch(0o600)
    link.symlink_to(target)
    save(TABLE, Output(link, "text"))
    assert link.is_symlink()
    assert target.read_text(encoding="utf-8") == "甲\n"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


@posix
def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        save(TABLE, Output(pipe, "text"))
        assert reader.read().decode() == "甲\n"
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("name", "entry"),
    [("out.xls", "no_format"), ("nowhere/out.csv", "no_folder"), ("folder.csv", "folder")],
)
def test_a_bad_name_is_refused(tmp_path, name, entry):
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(SeglabError) as caught:
        save(TABLE, Output(tmp_path / name, format_of(tmp_path / name)))
    assert caught.value.message.key == f"writing.{entry}"
