"""From the `model` argument of a function, a command or the panel to a model."""

from functools import partial
from typing import TYPE_CHECKING, Any, cast, get_args

from seglab.errors import SeglabError, one_of, warn, whole_number
from seglab.models.base import BaseModel
from seglab.models.check import FloatType
from seglab.models.monpa import MONPA
from seglab.probes.turns import in_turn
from seglab.progress import finish_with_bar
from seglab.text.rows import Rows

if TYPE_CHECKING:
    import torch

    from seglab.models.function import FunctionModel

DTYPES: tuple[FloatType, ...] = get_args(FloatType)


class Model:
    """A model with options. Where the defaults will do, give `model=` the function itself.

    It keeps the profile that it has made, so further questions about the same texts are quick.

    Args:
        function: From a list of texts to a result for each. Or a transformers pipeline, a
            SentenceTransformer, a CrossEncoder, or a Hugging Face name or folder.
        name: For labels. By default the function's.
        tokenizer: To count tokens before any truncation: one of transformers or tokenizers, or a
            function from a text to its tokens. A library's model has its own. A name or a folder
            also runs with it, in place of its own, so there it must be one of transformers.
        tolerance: The largest difference in any number that the check lets pass.
    """

    def __init__(
        self, function: Any, *, name: str = "", tokenizer: Any = None, tolerance: Any = None
    ) -> None:
        # Both import torch, which simulating monpa does without.
        from seglab.models.function import FunctionModel
        from seglab.models.hugging_face import HuggingFaceModel, is_hugging_face

        kind = HuggingFaceModel if is_hugging_face(function) else FunctionModel
        self._model = kind(function, name=name, tokenizer=tokenizer, tolerance=tolerance)
        self._changed: dict[tuple[object, ...], BaseModel] = {}
        self.name = self._model.name
        self._arguments = function, {"name": name, "tokenizer": tokenizer, "tolerance": tolerance}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts from the arguments, so a worker loads a name for itself."""
        function, options = self._arguments
        return partial(Model, **options), (function,)


def as_model(
    given: object, name: str = "", *, dtype: object = None, max_length: int | None = None
) -> BaseModel:
    """monpa for None. `name` is for a model that is not a `Model`, which has its own.

    With a `dtype` or a `max_length`, the model as given is the result's `reference`.
    """
    change = checked_change(dtype, max_length, is_monpa=given is None)
    if given is None:
        return MONPA
    model = given if isinstance(given, Model) else Model(given, name=name)
    if change not in model._changed:
        model._changed[change] = changed(model._model, *change)
    return model._changed[change]


def checked_change(
    dtype: object, max_length: object, *, is_monpa: bool
) -> tuple[FloatType | None, int | None]:
    """A user's `dtype`, which may be torch's own, and `max_length`. monpa takes neither."""
    if is_monpa and not (dtype is None and max_length is None):
        raise SeglabError("change.not_for_monpa", option="max_length" if dtype is None else "dtype")
    return (
        None if dtype is None else one_of("dtype", str(dtype).removeprefix("torch."), DTYPES),
        None if max_length is None else whole_number("max_length", max_length, most=2**31 - 1),
    )


def changed(model: BaseModel, dtype: FloatType | None, max_length: int | None) -> BaseModel:
    """A user's model with these, or itself if there are none."""
    if not (dtype or max_length):
        return model
    from seglab.models.changed import ChangedModel

    return ChangedModel(cast("FunctionModel", model), dtype, max_length)


def prepare(
    model: BaseModel, rows: Rows, device: "torch.device | None" = None
) -> tuple[Rows, BaseModel]:
    """Runs `model.preparing` under a progress bar, and warns of what it finds."""
    if not model.is_prepared:
        rows, model = finish_with_bar(in_turn(model.preparing(rows, device)))
    warn([*rows.pairing, *rows.truncation, *model.warnings])
    return rows, model
