from importlib import metadata
from types import SimpleNamespace

import pearl_zoo
from pearl_zoo.experiments.benchmarks.machine import describe_machine


def test_the_version_is_that_of_the_running_code_and_not_of_its_installation(monkeypatch):
    monkeypatch.setattr(metadata, "distributions", lambda name: [SimpleNamespace(version="0.0.1")])
    machine = describe_machine()
    assert (machine["pearl-zoo"], machine["torch"]) == (pearl_zoo.__version__, "0.0.1")
