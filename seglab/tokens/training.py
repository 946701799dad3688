"""Training a byte-level BPE, offline, with the library's own trainer."""

from importlib.resources import files
from itertools import pairwise
from numbers import Integral
from typing import Any

import tokenizers

from seglab.engine.userdict import UserDict
from seglab.errors import SeglabError
from seglab.progress import Progress, Steps, finish_with_bar
from seglab.tokens.texts import Texts, gather
from seglab.tokens.tokenizer import Tokenizer, require_0x
from seglab.tokens.words import word_spans
from seglab.wording import Message

_MARKERS = ["[CLS]", "[SEP]"]
LEAST_VOCAB_SIZE = 256 + len(_MARKERS)
DEFAULT_VOCAB_SIZE = 400
_MOST_VOCAB_SIZE = 1_000_000  # the trainer reserves memory for all of them at the start


def train(
    texts: Texts | None = None,
    *,
    vocab_size: int = DEFAULT_VOCAB_SIZE,
    on_words: bool = False,
    device: str = "auto",
    userdict: UserDict = None,
    match: str = "gentle",
) -> Tokenizer:
    """A byte-level BPE with NFKC, lower case and `[CLS] … [SEP]`.

    Args:
        texts: A column or a list. By default, a few model-written English sentences.
        vocab_size: The most tokens to have. A small corpus runs out of pairs sooner.
        on_words: Segment with monpa first, so that no merge is learned across two words.
        device, userdict, match: For monpa, as for `Segmenter`.
    """
    steps = training(texts, vocab_size, on_words, device=device, userdict=userdict, match=match)
    return finish_with_bar(steps)


def training(
    texts: Texts | None, vocab_size: int, on_words: bool, **monpa: Any
) -> Steps[Tokenizer]:
    require_0x("tokens.training")
    if not (
        isinstance(vocab_size, Integral) and LEAST_VOCAB_SIZE <= vocab_size <= _MOST_VOCAB_SIZE
    ):
        raise SeglabError(
            "tokens.bad_vocab_size", value=vocab_size, least=LEAST_VOCAB_SIZE, most=_MOST_VOCAB_SIZE
        )
    corpus = _english_sample() if texts is None else gather(texts)
    if on_words:
        spans = yield from word_spans(corpus, **monpa)
        # Cutting after each word leaves a space with the word that follows, where BPE expects it.
        corpus = [
            text[start:end]
            for text, words in zip(corpus, spans, strict=True)
            for start, end in pairwise([0, *(end for _, end in words)])
        ]
    yield Progress(Message("tokens.training"))
    return _trained(corpus, int(vocab_size), "-words" if on_words else "")


def _english_sample() -> list[str]:
    return files(__package__).joinpath("english.txt").read_text("utf-8").splitlines()


def _trained(corpus: list[str], vocab_size: int, suffix: str) -> Tokenizer:
    # Imported late, because 1.0 has no trainers.
    from tokenizers import decoders, models, normalizers, pre_tokenizers, processors, trainers

    bpe = tokenizers.Tokenizer(models.BPE())
    bpe.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bpe.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=vocab_size,
        special_tokens=_MARKERS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    bpe.train_from_iterator(corpus, trainer)
    bpe.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        special_tokens=[(marker, bpe.token_to_id(marker)) for marker in _MARKERS],
    )
    return Tokenizer(f"bpe-{bpe.get_vocab_size()}{suffix}", bpe.to_str())
