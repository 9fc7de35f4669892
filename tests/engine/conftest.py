import pytest

from pearl_zoo.engine import backend


@pytest.fixture(params=["avx512", "avx2", "sse"])
def every_vector_width(request, monkeypatch):
    """Caps the instructions on x86. Other processors run the same code three times."""
    monkeypatch.setenv("PEARL_ZOO_VECTORS", request.param)


@pytest.fixture
def plans(monkeypatch):
    """The plans that are built during a test."""
    built = []

    class Noted(backend.Plan):
        def __init__(self, *args):
            super().__init__(*args)
            built.append(self)

    monkeypatch.setattr(backend, "Plan", Noted)
    return built
