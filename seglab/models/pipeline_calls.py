"""How each kind of transformers pipeline takes one whole batch, with long texts truncated."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from seglab.models.library_objects import is_a, owner_of
from seglab.text.pairs import Input

_PARALLELISM = "TOKENIZERS_PARALLELISM"
_DEFAULT_NEW_TOKENS = 256  # of the text-generation pipeline
# The pipelines that take their tokenizer's options in a dictionary, and its name.
_NESTED_OPTIONS = {
    "FeatureExtractionPipeline": "tokenize_kwargs",
    "FillMaskPipeline": "tokenizer_kwargs",
}


def call_pipeline(function: Any, texts: list[Input], limit: int | None = None) -> Any:
    """`function` is a pipeline, or a partial of one. `limit` replaces a `max_length` of its own."""
    pipeline = owner_of(function)
    given: list[Any] = texts
    if is_a(pipeline, "TextClassificationPipeline"):
        given = [e if isinstance(e, str) else {"text": e[0], "text_pair": e[1]} for e in texts]
    with _keeping_parallelism():
        found = function(given, batch_size=len(texts), **_truncating(function, limit))
    if is_a(pipeline, "FillMaskPipeline") and len(texts) == 1:
        return [found]  # this pipeline unwraps a list of one
    return found


def pipeline_limit(function: Any, limit: int) -> int:
    """The tokens of a text that a pipeline reads, where its network takes `limit`."""
    pipeline = owner_of(function)
    if not is_a(pipeline, "TextGenerationPipeline"):
        return min(limit, _tokenizer_options(function).get("max_length") or limit)
    # What it writes needs positions too. Where it keeps this option depends on the version.
    options = {
        "max_new_tokens": getattr(pipeline.model.generation_config, "max_new_tokens", None),
        **vars(getattr(pipeline, "generation_config", pipeline)),
        **getattr(pipeline, "_generate_kwargs", {}),
        **pipeline._forward_params,
        **keywords_of(function),
    }
    written: int = options["max_new_tokens"] or _DEFAULT_NEW_TOKENS
    return limit - written if written < limit else limit


def keywords_of(function: Any) -> dict[str, Any]:
    return function.keywords if isinstance(function, partial) else {}


def _truncating(function: Any, limit: int | None) -> dict[str, Any]:
    """The arguments that turn truncation on. Other pipelines truncate by themselves."""
    pipeline, options = owner_of(function), _tokenizer_options(function)
    chosen = {"truncation": options.get("truncation") or True}
    if limit and options.get("max_length") and not is_a(pipeline, "TextGenerationPipeline"):
        chosen["max_length"] = limit
    if name := _nested_name(pipeline):
        return {name: options | chosen, **_without_flat_truncation(function)}
    kinds = "TextClassificationPipeline", "TextGenerationPipeline", "Text2TextGenerationPipeline"
    return chosen if is_a(pipeline, *kinds) else {}


def _without_flat_truncation(function: Any) -> dict[str, None]:
    """Feature extraction refuses to be told of truncation in two places."""
    return {"truncation": None} if "truncation" in keywords_of(function) else {}


def _tokenizer_options(function: Any) -> dict[str, Any]:
    """What the user gave for its tokenizer, when they built the pipeline or in a partial."""
    pipeline = owner_of(function)
    built, called = dict(pipeline._preprocess_params), keywords_of(function)
    if name := _nested_name(pipeline):
        return {**built.get(name, built), **called.get(name, {})}
    return built | called


def _nested_name(pipeline: Any) -> str | None:
    return next((name for kind, name in _NESTED_OPTIONS.items() if is_a(pipeline, kind)), None)


@contextmanager
def _keeping_parallelism() -> Iterator[None]:
    """A pipeline turns off every tokenizer's threads, for the whole process, if that is unset."""
    was_set = _PARALLELISM in os.environ
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(_PARALLELISM, None)
