"""What a transformers tokenizer must be for its network: its own, and set up for batches."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from seglab.errors import SeglabError

# Tables of embeddings are rounded up by as much as 2%. BERT's cased and uncased are 5% apart.
_LEAST_SHARE_OF_EMBEDDINGS = 0.97


class Setting(NamedTuple):
    holder: Any
    name: str
    value: Any


@contextmanager
def applied(settings: Iterable[Setting]) -> Iterator[None]:
    """Each setting holds within the block only, so a user's objects are left as they were."""
    with ExitStack() as undoing:
        for holder, name, value in settings:
            undoing.callback(setattr, holder, name, getattr(holder, name, None))
            setattr(holder, name, value)
        yield


@contextmanager
def keeping_backend(tokenizer: Any) -> Iterator[None]:
    """A fast tokenizer keeps its last call's truncation and padding, and would save them."""
    if (backend := getattr(tokenizer, "backend_tokenizer", None)) is None:
        yield
        return
    truncation, padding = backend.truncation, backend.padding
    try:
        yield
    finally:
        if truncation:
            backend.enable_truncation(**truncation)
        else:
            backend.no_truncation()
        if padding:
            backend.enable_padding(**padding)
        else:
            backend.no_padding()


def is_empty(tokenizer: Any) -> bool:
    """For a folder with no tokenizer, transformers makes one of little but special tokens."""
    return len(tokenizer) <= len(tokenizer.all_special_tokens) + 1


def require_own_tokenizer(name: str, tokenizer: Any, network: Any) -> None:
    """Refuses a tokenizer whose vocabulary is not of the size that the network was trained with."""
    if is_empty(tokenizer):
        raise SeglabError("hugging_face.no_tokenizer", name=name)
    if not (embeddings := getattr(network.config, "vocab_size", None)):
        return
    # `vocab_size` leaves out added tokens, for which some networks have no embedding.
    is_too_large = tokenizer.vocab_size > embeddings
    if is_too_large or len(tokenizer) < _LEAST_SHARE_OF_EMBEDDINGS * embeddings:
        sizes = {"tokens": len(tokenizer), "embeddings": embeddings}
        raise SeglabError("hugging_face.wrong_tokenizer", name=name, **sizes)


def positions_of(network: Any) -> int | None:
    """The most tokens that it can take, or None if it has no limit."""
    positions: int = getattr(network.config, "max_position_embeddings", None) or 0
    if positions <= 0:
        return None
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding: int | None = getattr(table, "padding_idx", None)
    # RoBERTa and its kin number their positions from just after that of padding.
    return positions if padding is None else positions - padding - 1


def padding_settings(tokenizer: Any, network: Any) -> list[Setting]:
    """What must change for a padded text to give the result that it gives alone."""
    config, settings = network.config, []
    # Left padding shifts a text's positions. It is for a network that reads only the last one.
    continues_text = network.can_generate() and not config.is_encoder_decoder
    side = "left" if continues_text or getattr(config, "summary_type", "") == "last" else "right"
    if tokenizer.padding_side != side:
        settings.append(Setting(tokenizer, "padding_side", side))
    # A decoder's classifier finds the end of a text by the pad token of its config.
    is_classifier = type(network).__name__.endswith("ForSequenceClassification")
    of_config, pad = getattr(config, "pad_token_id", None), tokenizer.pad_token_id
    if of_config in range(len(tokenizer)) and (is_classifier or pad is None):
        pad = of_config
    elif pad is None or pad >= getattr(config, "vocab_size", pad + 1):
        pad = _spare_token(tokenizer)
    if pad != tokenizer.pad_token_id:
        settings.append(Setting(tokenizer, "pad_token", tokenizer.convert_ids_to_tokens(pad)))
    if is_classifier and pad != of_config:
        settings.append(Setting(config, "pad_token_id", pad))
    return settings


def _spare_token(tokenizer: Any) -> int:
    """One to pad with. A token that ends every text would hide where the padding starts."""
    ending = tokenizer("a")["input_ids"][-1:]
    candidates = tokenizer.eos_token_id, tokenizer.unk_token_id, tokenizer.bos_token_id
    return next((each for each in candidates if each not in (None, *ending)), 0)
