"""Models with random weights, built from a config, so that no test needs the network."""

from functools import partial

import torch
import transformers
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

import seglab

transformers.logging.disable_progress_bar()
TEXTS = seglab.sample("reviews").text.tolist()


def tokenizer(limit=512):
    characters = ["[PAD]", "[UNK]", *sorted(set("".join(TEXTS)))]
    characters += [f"[unused{at}]" for at in range(len(characters), 2000)]  # as the models have
    made = Tokenizer(models.WordLevel({each: at for at, each in enumerate(characters)}, "[UNK]"))
    made.pre_tokenizer = pre_tokenizers.Split(Regex("."), "isolated")
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=made,
        pad_token="[PAD]",
        model_max_length=limit,
        model_input_names=["input_ids", "attention_mask"],
    )


def bert(kind=transformers.AutoModel, width=32, **options):
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=2000,
        hidden_size=width,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=4 * width,
        initializer_range=0.3,
    )
    return kind.from_config(config, **options).eval()


def encoder(network, *, mask=True, gradients=False, padding=True, pool=lambda states: states[:, 0]):
    tokenize = tokenizer()

    def encode(texts):
        given = tokenize(texts, padding=padding, truncation=True, return_tensors="pt")
        given = given.to(network.device)
        with torch.inference_mode(not gradients):
            return pool(network(given.input_ids, given.attention_mask if mask else None)[0])

    return encode


def saved(folder, kind=transformers.AutoModelForSequenceClassification, limit=512):
    bert(kind).save_pretrained(folder)
    tokenizer(limit).save_pretrained(folder)
    return str(folder)


def llama(kind=transformers.AutoModel, width=32):
    """Its eight heads share two keys."""
    config = transformers.LlamaConfig(
        vocab_size=2000,
        hidden_size=width,
        intermediate_size=3 * width,
        num_hidden_layers=2,
        num_attention_heads=8,
        num_key_value_heads=2,
    )
    return kind.from_config(config).eval()


class Wrapped(torch.nn.Module):
    """Gives one of torch's own layers the inputs and outputs of a transformers model."""

    def __init__(self, layer, width):
        super().__init__()
        self.embedding, self.layer = torch.nn.Embedding(2000, width), layer

    @property
    def device(self):
        return self.embedding.weight.device

    def forward(self, ids, mask):
        states = self.embedding(ids).transpose(0, 1)
        if isinstance(self.layer, torch.nn.RNNBase):
            return [self.layer(states)[0].transpose(0, 1)]
        return [self.layer(states, src_key_padding_mask=mask == 0).transpose(0, 1)]


def of_config(kind, width, **options):
    sizes = {"vocab_size": 2000, "hidden_size": width, "intermediate_size": 4 * width}
    config = kind(num_hidden_layers=2, num_attention_heads=4, **sizes | options)
    return transformers.AutoModel.from_config(config).eval()


def architectures(width):
    """Each makes a network, which `encoder` takes."""
    t5 = transformers.T5Config(vocab_size=2000, d_model=width, d_ff=4 * width, num_layers=2)
    layer = partial(torch.nn.TransformerEncoderLayer, width, 4, 4 * width)
    return {
        "fused attention": lambda: bert(width=width),
        "eager attention": lambda: bert(width=width, attn_implementation="eager"),
        "heads 26 wide": lambda: of_config(transformers.BertConfig, 104),
        "grouped-query attention": lambda: llama(width=width),
        "language model's head": lambda: llama(transformers.AutoModelForCausalLM, width),
        "T5's encoder": lambda: transformers.T5EncoderModel(t5).eval(),
        "MPNet": lambda: of_config(transformers.MPNetConfig, width, max_position_embeddings=514),
        "torch's own layer": lambda: Wrapped(layer(), width).eval(),
    }
