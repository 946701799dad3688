"""The part of the generated script that needs only monpa, which turns `rows` into `words`."""

import inspect
from collections.abc import Callable

from seglab.errors import SeglabError
from seglab.models.monpa import MONPA
from seglab.runs.settings import Settings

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


def has_script(settings: Settings) -> bool:
    """Whether `monpa.cut_batch` is their model, and a script here makes their batches."""
    if settings.model != MONPA:
        return False
    if settings.strategy.own:
        return True
    script = _SCRIPTS.get(settings.strategy.name)
    return bool(script and _options(settings).keys() <= inspect.signature(script).parameters.keys())


def batching(settings: Settings, function: str) -> str:
    """The lines that batch and segment. `function` names the strategy, if it is the user's."""
    if not has_script(settings):
        raise SeglabError("batching.no_script", strategy=settings.title)
    if settings.strategy.own:
        return _IN_ONE_LIST.format(batching=_OWN.format(function=function) + _IN_ANY_ORDER)
    return _SCRIPTS[settings.strategy.name](**_options(settings))


def _options(settings: Settings) -> dict[str, object]:
    chosen = settings.chosen
    return {name: chosen[name] for name in settings.strategy.options if name in chosen}


def _chunked(batch_size: int = 0, max_tokens: int = 0, sort: bool = False) -> str:
    if max_tokens:
        ordered = "sorted(sentences, key=len)" if sort else "sentences"
        within_size = f"len(grown) <= {batch_size} and " if batch_size else ""
        lines = _BY_BUDGET.format(ordered=ordered, within_size=within_size, budget=max_tokens)
        lines += _IN_ANY_ORDER
    elif sort:
        lines = _SORTED.format(size=batch_size) + _IN_ANY_ORDER
    else:
        lines = _CHUNKED.format(size=batch_size)
    return _IN_ONE_LIST.format(batching=lines)


# By the strategy's name. Each takes the options that it can write.
_SCRIPTS: dict[str, Callable[..., str]] = {
    "per_row": lambda: _PER_ROW,
    "all_at_once": lambda: _IN_ONE_LIST.format(batching=_ALL_AT_ONCE),
    "chunked": _chunked,
}
