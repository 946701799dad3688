"""How soon `seglab.load` refuses a file past a limit, and what a file just inside one costs.

    python benchmarks/limits.py

Each file is loaded in a new process, capped at 4 GiB of address space (so this needs Linux). The
time is CPU time without start-up, and the memory is the whole process's peak. It exits with 1 if
a refusal takes over 3 s or 500 MiB, or if four times the columns take over six times as long.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

MOST_SECONDS, MOST_MIB, MOST_GROWTH = 3, 500, 6
CHILD = """
import json, resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
from seglab import SeglabError, load
started = time.process_time()
try:
    outcome = "read, {} by {}".format(*load(sys.argv[1]).shape)
except SeglabError as error:
    outcome = "refused: " + error.message.key.partition(".")[2].replace("_", " ")
peak = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) / 1024
print(json.dumps([outcome, time.process_time() - started, peak]))
"""


def one_text_in_every_row(path):
    column = pa.DictionaryArray.from_arrays([0] * 10_000, ["好" * 300_000])
    pq.write_table(pa.table({"text": column}), path, store_schema=False, compression="zstd")


def formatted_to_the_edge(path):
    book = openpyxl.Workbook()
    for row in range(1, 2001):
        book.active.cell(row, 1, "text" if row == 1 else f"第{row}句")
        book.active.cell(row, 16_384).number_format = "0.0"
    book.save(path)


def far_cell(path):
    cell = '<table:table-cell office:value-type="string"><text:p>好</text:p></table:table-cell>'
    rows = f"""<table:table-row>{cell}</table:table-row><table:table-row>{cell}</table:table-row>
        <table:table-row table:number-rows-repeated="1048573"><table:table-cell/></table:table-row>
        <table:table-row><table:table-cell table:number-columns-repeated="89"/>{cell}
        </table:table-row>"""
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    sheet = (
        f'<office:spreadsheet><table:table table:name="a">{rows}</table:table></office:spreadsheet>'
    )
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest/>")
        package.writestr(
            "content.xml", f"<office:document-content {names}>{sheet}</office:document-content>"
        )


def text(make):
    return lambda path: path.write_text(make(), encoding="utf-8")


def columns(names):
    return text(lambda: ",".join(names) + "\n" + ",".join(["1"] * len(names)) + "\n")


def distinct(count):
    return [f"name{number}" for number in range(count)]


def packed_line(path):
    with gzip.open(path, "wb", 1) as file:
        file.writelines([b"a" * 2**20] * 2100)


FILES = {
    "Parquet: 10,000 rows of one 300,000-character text": ("parquet", one_text_in_every_row),
    "One line of `a b,` 20,000,001 times": ("txt", text(lambda: "a b," * 20_000_001)),
    "One line of 80,000,001 Chinese characters": ("txt", text(lambda: "好" * 80_000_001)),
    "One line of 2,100 MiB, in gzip": ("txt.gz", packed_line),
    "30,000 columns": ("csv", columns(distinct(30_000))),
    "JSON Lines with a new key on each of 10,000 lines": (
        "jsonl",
        text(lambda: "".join(f'{{"{name}": 1}}\n' for name in distinct(10_000))),
    ),
    "A repeated key among 20,000": (
        "json",
        text(lambda: json.dumps(dict.fromkeys(distinct(20_000)))[:-1] + ', "name19999": 1}'),
    ),
    "xlsx: 2,000 rows with formatting in column XFD": ("xlsx", formatted_to_the_edge),
    "ods: two rows, and a cell at row 1,048,576, column 90": ("ods", far_cell),
    "1,250 columns": ("csv", columns(distinct(1250))),
    "5,000 columns": ("csv", columns(distinct(5000))),
    "1,250 columns of one name": ("csv", columns(["text"] * 1250)),
    "5,000 columns of one name": ("csv", columns(["text"] * 5000)),
}


def measure(end, write):
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, f"a.{end}"))
        return json.loads(subprocess.check_output([sys.executable, "-c", CHILD, path]))


if __name__ == "__main__":
    print("| File | Result | Seconds | Peak MiB |\n|---|---|--:|--:|")
    times, met = {}, True
    for name, file in FILES.items():
        outcome, times[name], peak = measure(*file)
        print(f"| {name} | {outcome} | {times[name]:.1f} | {peak:.0f} |", flush=True)
        met &= outcome.startswith("read") or (times[name] <= MOST_SECONDS and peak <= MOST_MIB)
    for kind in ("columns", "columns of one name"):
        met &= times[f"5,000 {kind}"] <= MOST_GROWTH * times[f"1,250 {kind}"]
    sys.exit(not met)
