"""Loads a Hugging Face name or folder with the library that it is made for.

It runs none of the model's own code.
"""

import json
import posixpath
from copy import deepcopy
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

from seglab.errors import SeglabError
from seglab.files.destination import expanded
from seglab.models.library_objects import is_a, network_of
from seglab.models.tokenizer_settings import require_own_tokenizer
from seglab.shell import python_command

# By the ending of a network's class: the pipeline that post-processes its head.
_CLASSIFIERS = {
    "ForSequenceClassification": "TextClassificationPipeline",
    "ForTokenClassification": "TokenClassificationPipeline",
}
# A head that only served pretraining is left out.
_BARE_ENCODERS = "Model", "ForMaskedLM", "ForPreTraining"
# What a CrossEncoder writes in config.json. Most rerankers have no modules.json.
_RERANKER_SETTINGS = "sentence_transformers", "sbert_ce_default_activation_function"

_AS_A_PIPELINE = (
    "import transformers; "
    'model = transformers.pipeline("text-generation", {path!r}, do_sample=False, max_new_tokens=20)'
)
# transformers 5 has no pipeline for a model with both an encoder and a decoder.
_AS_A_FUNCTION = (
    "import transformers; "
    "tokenizer = transformers.AutoTokenizer.from_pretrained({path!r}); "
    "network = transformers.AutoModelForSeq2SeqLM.from_pretrained({path!r}); "
    "model = lambda texts: tokenizer.batch_decode(network.generate("
    '**tokenizer(texts, padding=True, truncation=True, return_tensors="pt").to(network.device), '
    "do_sample=False, max_new_tokens=20), skip_special_tokens=True)"
)


class BareEncoder:
    """A network with no head, which no library makes results of."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer

    @torch.inference_mode()
    def __call__(self, texts: list[str]) -> torch.Tensor:
        """The mean of each text's last hidden states, with its padding left out."""
        given = self.tokenizer(
            texts, padding=True, truncation=True, return_attention_mask=True, return_tensors="pt"
        ).to(self.model.device)
        states = self.model(**given)[0].float()
        shares = given["attention_mask"] / given["attention_mask"].sum(1, keepdim=True)
        return torch.bmm(shares[:, None], states)[:, 0]


def load_pretrained(name: str, tokenizer: Any = None) -> Any:
    """A SentenceTransformer, a CrossEncoder, a pipeline or a `BareEncoder`, on the CPU.

    A copy of `tokenizer` takes the place of the one that is stored with the model.
    """
    if not (tokenizer is None or is_a(tokenizer, "PreTrainedTokenizerBase")):
        raise SeglabError("hugging_face.bad_tokenizer", name=name, kind=type(tokenizer).__name__)
    path = str(expanded(name)) if name.startswith("~") else name
    try:
        loaded = _load(path, deepcopy(tokenizer))
    except SeglabError:
        raise
    except Exception as error:  # the libraries share no class of error for a damaged file
        key = "remote_code" if "trust_remote_code" in str(error) else "not_fetched"
        cause = str(error).strip().partition("\n")[0]
        raise SeglabError(f"hugging_face.{key}", name=name, cause=cause) from error
    if (network := network_of(loaded)) is not None:
        require_own_tokenizer(name, loaded.tokenizer, network)
        network.config.use_cache = False
    return loaded


def as_classifier(reranker: Any) -> Any:
    """A pipeline of a CrossEncoder's own weights, for single texts. None if it has no such head."""
    network = network_of(reranker)
    if not type(network).__name__.endswith("ForSequenceClassification"):
        return None
    pipeline = _library("transformers").TextClassificationPipeline
    return pipeline(model=network, tokenizer=reranker.tokenizer, device=network.device)


def _load(path: str, tokenizer: Any) -> Any:
    transformers = _library("transformers")
    if modules := _read_json(path, "modules.json"):
        # Some versions of the library trust any code that is in a local folder.
        if not all(_is_library_class(each["type"], path, each["path"]) for each in modules):
            raise SeglabError("hugging_face.remote_code", name=path)
        settings = _read_json(path, "config_sentence_transformers.json") or {}
        kind = settings.get("model_type", "SentenceTransformer")
        return _with_sentence_transformers(kind, path, tokenizer)
    config = transformers.AutoConfig.from_pretrained(path, trust_remote_code=False)
    architecture = config.architectures[0] if config.architectures else "Model"
    head = next((each for each in _CLASSIFIERS if architecture.endswith(each)), None)
    is_reranker = any(hasattr(config, each) for each in _RERANKER_SETTINGS)
    if head == "ForSequenceClassification" and is_reranker:
        return _with_sentence_transformers("CrossEncoder", path, tokenizer)
    loader = f"AutoModel{head}" if head else _bare_loader(path, architecture, config)
    if tokenizer is None:
        tokenizer = _stored_tokenizer(path)
    network = getattr(transformers, loader).from_pretrained(path, trust_remote_code=False).eval()
    if head:
        pipeline = getattr(transformers, _CLASSIFIERS[head])
        return pipeline(model=network, tokenizer=tokenizer, device="cpu")
    # A pooler that was not stored gets random weights, which would make each load another version.
    for name, weight in network.named_parameters():
        if name.startswith("pooler."):
            torch.nn.init.zeros_(weight)
    return BareEncoder(network, tokenizer)


def _is_library_class(kind: str, path: str, folder: str) -> bool:
    """Whether a module's class is sentence-transformers' own, as is each that it names in turn."""
    if not kind.startswith("sentence_transformers."):
        return False
    if kind.endswith((".Router", ".Asym")):
        files = (posixpath.join(folder, each) for each in ("router_config.json", "config.json"))
        routes = next(filter(None, (_read_json(path, each) for each in files)))["types"]
        return all(_is_library_class(routes[e], path, posixpath.join(folder, e)) for e in routes)
    if kind.endswith(".WordEmbeddings"):
        settings = _read_json(path, posixpath.join(folder, "wordembedding_config.json"))
        return _is_library_class(settings["tokenizer_class"], path, folder)
    return True


def _with_sentence_transformers(kind: str, path: str, tokenizer: Any) -> Any:
    if kind not in ("SentenceTransformer", "CrossEncoder"):
        raise SeglabError("hugging_face.other_kind", name=path, kind=kind)
    library = _library("sentence_transformers")
    loaded = getattr(library, kind)(path, device="cpu", trust_remote_code=False)
    if tokenizer is not None:
        if not hasattr(loaded[0], "processor"):  # as with static embeddings
            raise SeglabError("hugging_face.fixed_tokenizer", name=path)
        limits = tokenizer.model_max_length, loaded.tokenizer.model_max_length
        tokenizer.model_max_length = min(limits)
        loaded[0].processor = tokenizer
    return loaded


def _bare_loader(path: str, architecture: str, config: Any) -> str:
    """The class of transformers that loads a bare encoder. Any other network is refused."""
    if architecture.endswith("EncoderModel"):  # such as T5's, stored without its decoder
        return "AutoModelForTextEncoding"
    is_bare = architecture.endswith(_BARE_ENCODERS)
    kind = getattr(_library("transformers"), architecture, None)
    generates = kind.can_generate() if kind else architecture.endswith("ForCausalLM")
    if config.is_encoder_decoder and (generates or is_bare):
        line = _AS_A_FUNCTION.format(path=path)
        raise SeglabError("hugging_face.generator_as_function", name=path, line=line)
    if generates:
        line = _AS_A_PIPELINE.format(path=path)
        raise SeglabError("hugging_face.generator", name=path, line=line)
    if not is_bare:
        raise SeglabError("hugging_face.other_kind", name=path, kind=architecture)
    return "AutoModel"


def _stored_tokenizer(path: str) -> Any:
    try:
        return _library("transformers").AutoTokenizer.from_pretrained(path, trust_remote_code=False)
    except (OSError, TypeError, ValueError):
        if Path(path).is_dir() and not any(Path(path).glob("tokenizer*")):
            raise SeglabError("hugging_face.no_tokenizer", name=path) from None
        raise


def _read_json(path: str, file: str) -> Any:
    """The contents of one of the model's files, or None if it has no such file."""
    try:
        found = Path(path, file) if Path(path).is_dir() else Path(hf_hub_download(path, file))
        return json.loads(found.read_bytes())
    except (EntryNotFoundError, FileNotFoundError):
        return None


def _library(module: str) -> Any:
    if not find_spec(module):
        package = module.replace("_", "-")
        raise SeglabError("hugging_face.no_library", package=package, python=python_command())
    return import_module(module)
