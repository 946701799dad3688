"""The built-in samples, which are model-written."""

from importlib.resources import files

import pandas as pd

from seglab.errors import one_of

SAMPLES = ("encyclopaedia", "reviews")


def sample(name: str = "encyclopaedia") -> pd.DataFrame:
    """100 model-written Chinese texts: "encyclopaedia" paragraphs or short "reviews"."""
    one_of("sample", name, SAMPLES)
    with files("seglab.text").joinpath("samples", f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, keep_default_na=False)
