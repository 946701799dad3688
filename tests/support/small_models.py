"""Models with random weights, built from a config, so that no test needs the network."""

import torch
import transformers
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

import seglab

transformers.logging.disable_progress_bar()
TEXTS = seglab.sample("reviews").text.tolist()


def tokenizer(limit=512):
    characters = ["[PAD]", "[UNK]", *sorted(set("".join(TEXTS)))]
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


def encoder(network, *, mask=True, gradients=False, pool=lambda states: states[:, 0]):
    tokenize = tokenizer()

    def encode(texts):
        given = tokenize(texts, padding=True, truncation=True, return_tensors="pt")
        given = given.to(network.device)
        with torch.inference_mode(not gradients):
            return pool(network(given.input_ids, given.attention_mask if mask else None)[0])

    return encode


def saved(folder, kind=transformers.AutoModelForSequenceClassification, limit=512):
    bert(kind).save_pretrained(folder)
    tokenizer(limit).save_pretrained(folder)
    return str(folder)


def architectures(width):
    t5 = transformers.T5Config(vocab_size=2000, d_model=width, d_ff=4 * width, num_layers=2)
    return {
        "fused attention": lambda: bert(width=width),
        "eager attention": lambda: bert(width=width, attn_implementation="eager"),
        "token classifier": lambda: bert(transformers.AutoModelForTokenClassification, width),
        "float16": lambda: bert(width=width).half(),
        "T5's encoder": lambda: transformers.T5EncoderModel(t5).eval(),
    }
