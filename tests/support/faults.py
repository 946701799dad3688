"""Small models with one known fault each, and right ones, in any type of float."""

import warnings

import torch
import transformers
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

import seglab

# Model-written. Their characters say little of their tokens.
ENGLISH = [
    "Terrible.",
    "Wow!!! :-) ...",
    "Disappointing workmanship",
    "I love it, I do, I do!",
    "The battery died after two days, and support never answered my emails.",
    "OK? No. Not OK.",
    "Unquestionably extraordinary craftsmanship throughout",
    "It came late (again); the box was wet, torn and, frankly, half empty.",
    "Five stars",
    "Our train left twenty minutes late and nobody told us why",
    "$9.99 -- a steal!",
    "Comfortable accommodation, uninspiring breakfast",
]
CHINESE = [
    *seglab.sample("reviews").text[:10],
    "好",
    "。".join(seglab.sample("reviews").text[10:13]),
]
_PIECES = pre_tokenizers.Split(Regex(r"[A-Za-z]+|\S"), "removed", invert=True)


def tokenizer(side):
    pieces = {piece for text in ENGLISH + CHINESE for piece, _ in _PIECES.pre_tokenize_str(text)}
    vocabulary = {piece: at for at, piece in enumerate(["[PAD]", "[UNK]", *sorted(pieces)])}
    made = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    made.pre_tokenizer = _PIECES
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=made,
        pad_token="[PAD]",
        padding_side=side,
        model_input_names=["input_ids", "attention_mask"],
    )


def bert(dtype, kind=transformers.AutoModel):
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=500, num_hidden_layers=2, initializer_range=0.1, **sizes
    )
    return kind.from_config(config).eval().to(dtype)


def gpt(dtype):
    sizes = {"n_embd": 64, "n_layer": 2, "n_head": 2, "initializer_range": 0.2}
    config = transformers.GPT2Config(vocab_size=500, bos_token_id=None, eos_token_id=None, **sizes)
    return transformers.GPT2LMHeadModel(config).eval().to(dtype)


def function(step, side="right"):
    """A model from `step(ids, mask)`."""
    tokenize = tokenizer(side)

    @torch.inference_mode()
    def model(texts):
        given = tokenize(texts, padding=True, return_tensors="pt")
        return step(given.input_ids, given.attention_mask)

    return model


def masked_mean(states, mask):
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def embedder(network, pool=masked_mean, *, masks=True):
    def step(ids, mask):
        states = network(ids, attention_mask=mask if masks else None)[0]
        return torch.nn.functional.normalize(pool(states, mask))

    return function(step)


def classifier(dtype, *, masks=True):
    network = bert(dtype, transformers.AutoModelForSequenceClassification)
    return function(lambda ids, mask: network(ids, attention_mask=mask if masks else None).logits)


def next_token(dtype, *, has_positions):
    network = gpt(dtype)

    def step(ids, mask):
        positions = (mask.cumsum(1) - 1).clamp(0) if has_positions else None
        return network(ids, attention_mask=mask, position_ids=positions).logits[:, -1]

    return function(step, "left")


def writer(dtype, side, *, samples=False):
    network, options = gpt(dtype), {"max_new_tokens": 2, "pad_token_id": 0, "do_sample": samples}
    return function(
        lambda ids, mask: network.generate(ids, attention_mask=mask, **options)[:, -2:], side
    )


def quantised(dtype):
    """torch quantises only float32, so the other types are those of its results."""
    with warnings.catch_warnings(action="ignore"):
        network = torch.ao.quantization.quantize_dynamic(bert(torch.float32), {torch.nn.Linear})
    return embedder(network, lambda states, mask: masked_mean(states, mask).to(dtype))


def overflowing(dtype):
    """The padding's states are scaled past the type's range before they are masked."""

    def pool(states, mask):
        scale = torch.where(mask[..., None] > 0, 1, torch.finfo(dtype).max).to(dtype)
        return masked_mean(states * scale, mask)

    return embedder(bert(dtype), pool)


def reordered(dtype):
    right = embedder(bert(dtype))
    return lambda texts: right(sorted(texts, key=len))


FAULTS = [
    ("no_mask", lambda dtype: embedder(bert(dtype), masks=False)),
    ("no_mask", lambda dtype: classifier(dtype, masks=False)),
    ("mean", lambda dtype: embedder(bert(dtype), lambda states, _: states.mean(1))),
    ("positions", lambda dtype: next_token(dtype, has_positions=False)),
    ("right_padding", lambda dtype: writer(dtype, "right")),
    ("sampling", lambda dtype: writer(dtype, "left", samples=True)),
    ("dropout", lambda dtype: embedder(bert(dtype).train())),
    ("quantisation", quantised),
    ("overflow", overflowing),
    ("order", reordered),
]
RIGHT = {
    "embedder": lambda dtype: embedder(bert(dtype)),
    "first token": lambda dtype: embedder(bert(dtype), lambda states, _: states[:, 0]),
    "classifier": classifier,
    "next token": lambda dtype: next_token(dtype, has_positions=True),
}
