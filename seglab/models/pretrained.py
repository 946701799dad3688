"""A Hugging Face name or folder as a function of texts. It runs none of the model's own code."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from seglab.engine.devices import BORROWED, is_same_device
from seglab.errors import SeglabError
from seglab.files.destination import expanded
from seglab.shell import python_command

_HEADS = "ForSequenceClassification", "ForTokenClassification"


class Pretrained:
    """A classifier gives its labels, and any other model the mean of its last hidden states."""

    def __init__(self, name: str) -> None:
        if not find_spec("transformers"):
            raise SeglabError("model.no_transformers", python=python_command())
        library, path = import_module("transformers"), expanded(name) if name[:1] == "~" else name
        self.__name__ = Path(name).name or name
        try:
            config = library.AutoConfig.from_pretrained(path, trust_remote_code=False)
            architecture = "".join(config.architectures or ())
            self._head = next((each for each in _HEADS if each in architecture), "")
            kind = getattr(library, f"AutoModel{self._head}")
            self._network = kind.from_pretrained(path, trust_remote_code=False).eval()
            self.tokenizer = library.AutoTokenizer.from_pretrained(path, trust_remote_code=False)
        except (OSError, ValueError, ImportError, RuntimeError) as error:
            key = "model.remote_code" if "trust_remote_code" in str(error) else "model.not_fetched"
            raise SeglabError(key, name=name, cause=str(error).partition("\n")[0]) from None
        if config.is_encoder_decoder and not self._head:
            self._network = self._network.get_encoder()
        tokenizer = self.tokenizer
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        self._network.config.use_cache = False
        positions = getattr(config, "max_position_embeddings", None) or tokenizer.model_max_length
        tokenizer.model_max_length = min(tokenizer.model_max_length, positions)
        self._weight = next(self._network.parameters())
        BORROWED.add(self._network)

    def move_to(self, device: torch.device) -> None:
        if not is_same_device(self._weight.device, device):
            self._network.to(device)

    @torch.inference_mode()
    def __call__(self, texts: list[str]) -> Any:
        given = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        is_text = given["attention_mask"].bool()
        found = self._network(**given.to(self._weight.device))[0].float()
        if not self._head:
            shares = given["attention_mask"] / given["attention_mask"].sum(1, keepdim=True)
            return torch.bmm(shares[:, None], found)[:, 0]
        names, (scores, best) = self._network.config.id2label, found.softmax(-1).max(-1)
        if self._head == "ForSequenceClassification":
            pairs = zip(best.tolist(), scores.tolist(), strict=True)
            return [{"label": names[at], "score": score} for at, score in pairs]
        by_text = zip(best.cpu().numpy(), scores.cpu().numpy(), is_text.numpy(), strict=True)
        return [
            {"labels": [names[at] for at in labels[kept]], "scores": chances[kept]}
            for labels, chances, kept in by_text
        ]
