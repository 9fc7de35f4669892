import os
import socket

import huggingface_hub
import pytest
from huggingface_hub import constants
from stand_in_hub import WRITER, StandInHub

from pearl_zoo.cli import main


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """Every test here has a hub of its own on loopback, an empty cache and a token, and can reach nothing else."""
    server, home = StandInHub(), tmp_path / "hf_home"
    for name in list(os.environ):
        if name.upper().startswith(("HF_", "HUGGING")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    switches = ("HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_PROGRESS_BARS")
    variables = {"HF_ENDPOINT": server.url, "HF_HOME": str(home), "HF_TOKEN": WRITER, **dict.fromkeys(switches, "1")}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    # Those serve a new process. In this one the client has read its environment already.
    settings = {
        **dict.fromkeys(switches, True),
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HOME": str(home),
        "HF_HUB_CACHE": str(home / "hub"),
        "HF_TOKEN_PATH": str(home / "token"),
        "HF_STORED_TOKENS_PATH": str(home / "stored_tokens"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": False,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)

    strays, look_up = [], socket.getaddrinfo

    def own_hub_only(host, port, *args, **kwargs):
        if (host, port) != server.server_address:
            strays.append((host, port))
            raise OSError("These tests stay on their own stand-in hub.")
        return look_up(host, port, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", own_hub_only)
    monkeypatch.chdir(tmp_path)
    huggingface_hub.close_session()
    yield server
    huggingface_hub.close_session()
    server.stop()
    assert not strays


@pytest.fixture
def command(capsys):
    """Run `pearl-zoo`, check its status, and return all that it printed."""

    def run(*arguments, status=0):
        capsys.readouterr()
        returned = main([str(argument) for argument in arguments])
        printed = "".join(capsys.readouterr())
        assert returned == status, printed
        return printed

    return run
