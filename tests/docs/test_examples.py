"""The Python examples in the manual run, with their budgets cut short."""

import re
import runpy

import pytest
from manual import ROOT, blocks, commands, cut_budgets, run_python

from pearl_zoo import Agent, cli
from pearl_zoo.agent.registry import BUILT_IN
from pearl_zoo.experiments.config.run_config import resolve_config
from pearl_zoo.experiments.config.run_options import RunOptions
from pearl_zoo.settings.policy_options import PolicyOptions

PAGES = [
    *(f"docs/{name}.md" for name in ("training-loop", "your-own-loop", "unreliable-simulators", "offline")),
    "README.md",
    "docs/validation.md",
    "docs/games.md",
    *(f"docs/{name}.md" for name in ("sets", "asymmetric-critic")),
    "docs/constraints.md",
    *(f"docs/{name}.md" for name in ("install", "training", "command-line", "environments", "from-sb3", "model-file")),
    *(
        f"docs/{name}.md"
        for name in ("compiled-simulators", "multi-agent", "parts", "plots", "resume", "troubleshooting", "zoo")
    ),
    *(
        f"docs/{name}.md"
        for name in ("defaults", "learning-from-data", "memory", "curiosity", "structured-actions", "images")
    ),
    *(f"docs/algorithms/{name}.md" for name in BUILT_IN),
]
ALL_PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    cut_budgets(monkeypatch)
    monkeypatch.chdir(tmp_path)
    assert any(isinstance(value, Agent) for value in run_python(page).values())


def test_the_table_look_ups_of_a_simulator_run_as_native_code(monkeypatch):
    cut_budgets(monkeypatch)
    names = {}
    for block in blocks("docs/compiled-simulators.md", "python"):
        exec(block, names)
        if "trader" in names:
            break
    assert names["trader"].engine_paths["simulator_step"] == "native code"


def test_every_command_in_the_manual_has_valid_flags():
    parser = cli._parser()
    found = [arguments for page in ALL_PAGES for arguments in commands(page)]
    assert len(found) > 10
    for arguments in found:
        assert parser.parse_args(arguments).command == arguments[0]


def test_the_config_files_are_valid(tmp_path):
    resolved = []
    for algo, text in zip(["ppo", None], blocks("docs/config-files.md", "yaml")[:2], strict=True):
        (tmp_path / "example.yml").write_text(text)
        config = resolve_config(algo, None, tmp_path / "example.yml")
        resolved.append((config.options.algo, config.env, config.options.n_timesteps))
    assert resolved == [("ppo", "CartPole-v1", 200_000), ("td3", "Pendulum-v1", 100_000)]


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text("utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"{page.name})" not in index] == ["README.md"]


def test_the_tables_that_come_from_the_code_are_current():
    pages = runpy.run_path(str(ROOT / "tools/write_manual.py"))["pages"]()
    assert [page.name for page, text in pages.items() if page.read_text("utf-8") != text] == [], "Run `make stubs`."


@pytest.mark.parametrize(("page", "keys"), [("config-files", RunOptions), ("reference/settings", PolicyOptions)])
def test_every_key_is_explained(page, keys):
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    assert {key for key in keys.model_fields if f"`{key}`" not in text} <= {"policy_class", "lstm_kwargs"}


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)$", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings]
