"""The parts of the generated script that needs only monpa. Each turns `rows` into `words`."""

# seglab.text's rule for ordinary text: up to the last of the best marks that fits.
PIECE = r"(?s)(?=\S)(?:.{,200}\Z|.{,199}。|.{,199}！|.{,199}？|.{,199}，|.{,200})"

PER_ROW = """\
words = [sum(monpa.cut_batch(row), []) if row else [] for row in rows]"""

_IN_ONE_LIST = """\
sentences = [sentence for row in rows for sentence in row]
{batching}
words = [sum((next(found) for _ in row), []) for row in rows]"""

ALL_AT_ONCE = _IN_ONE_LIST.format(batching="found = iter(monpa.cut_batch(sentences))")

_CHUNKED = """\
batches = (sentences[at : at + {size}] for at in range(0, len(sentences), {size}))
found = (words for batch in batches for words in monpa.cut_batch(batch))"""

_SORTED = """\
ordered, words_of = sorted(sentences, key=len), {{}}
for at in range(0, len(ordered), {size}):
    batch = ordered[at : at + {size}]
    words_of.update(zip(batch, monpa.cut_batch(batch)))
found = (words_of[sentence] for sentence in sentences)"""


def chunked(batch_size: int, sort: bool) -> str:
    return _IN_ONE_LIST.format(batching=(_SORTED if sort else _CHUNKED).format(size=batch_size))
