"""The built-in samples, which are model-written."""

from importlib.resources import files

import pandas as pd

from seglab.errors import SeglabError

SAMPLES = ("encyclopaedia", "reviews")


def sample(name: str = "encyclopaedia") -> pd.DataFrame:
    """100 model-written Chinese texts: "encyclopaedia" paragraphs or short "reviews"."""
    if name not in SAMPLES:
        raise SeglabError("data.no_such_sample", name=name, choices=", ".join(SAMPLES))
    with files("seglab.text").joinpath("samples", f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, keep_default_na=False)
