"""How often a short word list is refused or misread, in each encoding.

    python benchmarks/encodings_of_lists.py [WORDS]

WORDS is a file of words with spaces between them. By default they are the sample's. It exits with 1
if a list in UTF-8 fails.
"""

import io
import random
import re
import sys
from collections import Counter
from pathlib import Path

import seglab

LISTS = 900


def outcome(words, encoding):
    try:
        found = seglab.load_dictionary(
            io.BytesIO("\n".join(words).encode(encoding)), match="gentle"
        )
    except seglab.SeglabError:
        return "refused"
    return "read" if set(found.tags) == set(words) else "misread"


if __name__ == "__main__":
    given = Path(sys.argv[1]).read_text("utf-8").split() if sys.argv[1:] else None
    words = sorted(
        word
        for word in set(given or seglab.counts(seglab.sample()).word)
        if re.fullmatch("[一-鿿]{2,}", word) and b"?" not in word.encode("cp950", "replace")
    )
    pick = random.Random(0)
    lists = [pick.sample(words, 1 + number % 10) for number in range(LISTS)]
    found = {e: Counter(outcome(each, e) for each in lists) for e in ("utf-8", "cp950", "gb18030")}
    print("| Encoding | Refused | Misread |\n|---|--:|--:|")
    for encoding, counts in found.items():
        print(f"| {encoding} | {counts['refused']} | {counts['misread']} |")
    sys.exit(found["utf-8"]["read"] < LISTS)
