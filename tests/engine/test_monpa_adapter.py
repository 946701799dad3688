import pickle
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch

from seglab.engine import monpa_adapter


def test_only_monpas_own_weights_are_trusted(tmp_path):
    with monpa_adapter.real_monpa(torch.device("cpu")) as monpa:
        weights = monpa.path_model
    assert torch.load is torch.serialization.load
    load = Mock(wraps=torch.load)
    assert monpa_adapter._load(load, weights, map_location="cpu")
    load.assert_called_once_with(weights, map_location="cpu", weights_only=False)

    torch.save(Path("not a tensor"), other := tmp_path / Path(weights).name)
    with pytest.raises(pickle.UnpicklingError):
        monpa_adapter._load(torch.load, str(other))
