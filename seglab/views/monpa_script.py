"""The part of the generated script that needs only monpa, which turns `rows` into `words`."""

from seglab.runs.settings import Settings
from seglab.runs.strategies import PER_ROW

# seglab.text's rule for ordinary text: up to the last of the best marks that fits.
PIECE = r"(?s)(?=\S)(?:.{,200}\Z|.{,199}。|.{,199}！|.{,199}？|.{,199}，|.{,200})"

_PER_ROW = """\
words = [sum(monpa.cut_batch(row), []) if row else [] for row in rows]"""

_IN_ONE_LIST = """\
sentences = [sentence for row in rows for sentence in row]
{batching}
words = [sum((next(found) for _ in row), []) for row in rows]"""

_ALL_AT_ONCE = "found = iter(monpa.cut_batch(sentences))"

_CHUNKED = """\
batches = (sentences[at : at + {size}] for at in range(0, len(sentences), {size}))
found = (words for batch in batches for words in monpa.cut_batch(batch))"""

_SORTED = """\
ordered = sorted(sentences, key=len)
batches = (ordered[at : at + {size}] for at in range(0, len(ordered), {size}))"""

_BY_BUDGET = """\
batches = []
for sentence in {ordered}:
    grown = [*batches[-1], sentence] if batches else []
    if grown and {within_size}len(grown) * max(map(len, grown)) <= {budget}:
        batches[-1] = grown
    else:
        batches.append([sentence])"""

_OWN = "batches = ([sentences[at] for at in batch] for batch in {function}(list(sentences)))"

_IN_ANY_ORDER = """
words_of = {}
for batch in batches:
    words_of.update(zip(batch, monpa.cut_batch(batch)))
found = (words_of[sentence] for sentence in sentences)"""


def batching(settings: Settings, function: str) -> str:
    """For a strategy whose model is `monpa.cut_batch`. `function` is the name of the user's own."""
    size = settings.batch_size
    if settings.definition is PER_ROW:
        return _PER_ROW
    if settings.own:
        lines = _OWN.format(function=function) + _IN_ANY_ORDER
    elif settings.max_tokens:
        ordered = "sorted(sentences, key=len)" if settings.sort else "sentences"
        within_size = f"len(grown) <= {size} and " if size else ""
        fields = {"ordered": ordered, "within_size": within_size, "budget": settings.max_tokens}
        lines = _BY_BUDGET.format(**fields) + _IN_ANY_ORDER
    elif settings.sort:
        lines = _SORTED.format(size=size) + _IN_ANY_ORDER
    else:
        lines = _CHUNKED.format(size=size) if size else _ALL_AT_ONCE
    return _IN_ONE_LIST.format(batching=lines)
