import pandas as pd
import pytest


@pytest.fixture(scope="session")
def texts():
    """Rows of one sentence, of none, of two, and of what pandas likes to turn into a number."""
    return pd.Series(
        ["今天天氣很好。", "", "NA", '他說 "好", 就走了', "謝謝你。" + " " * 200 + "再見", "007"]
    )
