"""How often a short word list is refused or misread, in each encoding.

    python benchmarks/encodings_of_lists.py [WORDS]

WORDS is a file of Traditional words with spaces between them. By default they are the sample's. The
Simplified ones are jieba's commonest. It exits with 1 if a list in UTF-8 fails.
"""

import io
import random
import re
import sys
from collections import Counter
from importlib.resources import files
from pathlib import Path

import seglab

LISTS = 900
COMMON = 1000  # jieba's frequency


def outcome(words, encoding):
    try:
        found = seglab.load_dictionary(io.BytesIO("\n".join(words).encode(encoding)))
    except seglab.SeglabError:
        return "refused"
    return "read" if set(found.tags) == set(words) else "misread"


def lists_of(words, encoding):
    """Of 1 to 10 of those words that have two characters or more, all in the encoding."""
    usable = sorted(
        word
        for word in set(words)
        if re.fullmatch("[一-鿿]{2,}", word) and b"?" not in word.encode(encoding, "replace")
    )
    pick = random.Random(0)
    return [pick.sample(usable, 1 + number % 10) for number in range(LISTS)]


if __name__ == "__main__":
    given = Path(sys.argv[1]).read_text("utf-8").split() if sys.argv[1:] else None
    traditional = lists_of(given or seglab.counts(seglab.sample()).word, "cp950")
    entries = map(str.split, files("jieba").joinpath("dict.txt").read_text("utf-8").splitlines())
    simplified = lists_of((word for word, count, _ in entries if int(count) >= COMMON), "gb2312")
    cases = [("Traditional", traditional, each) for each in ("utf-8", "cp950", "gb18030")]
    cases.append(("Simplified", simplified, "gb18030"))
    print("| Words | Encoding | Refused | Misread | Longest misread |\n|---|---|--:|--:|--:|")
    for script, lists, encoding in cases:
        outcomes = [(outcome(each, encoding), len(each)) for each in lists]
        counts = Counter(found for found, _ in outcomes)
        longest = max((length for found, length in outcomes if found == "misread"), default="")
        print(f"| {script} | {encoding} | {counts['refused']} | {counts['misread']} | {longest} |")
        if encoding == "utf-8" and counts["read"] < LISTS:
            sys.exit(1)
