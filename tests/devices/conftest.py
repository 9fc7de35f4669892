import pytest
import torch
from stand_in_device import DEVICE, STAND_IN, StandIn

from pearl_zoo.agent import building, devices

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture
def stand_in(monkeypatch):
    """Make the stand-in usable, and return the record of its transfers."""
    monkeypatch.setattr(
        building, "named_device", lambda name: DEVICE if name == STAND_IN else devices.named_device(name)
    )
    with StandIn() as transfers:
        yield transfers


@pytest.fixture(params=[STAND_IN, pytest.param("cuda", marks=needs_gpu)])
def device(request):
    if request.param == STAND_IN:
        request.getfixturevalue("stand_in")
    return request.param
