"""The model card: a README.md with the hub's metadata. Text from the user is escaped, so it appears as typed."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from huggingface_hub import EvalResult, ModelCardData

from pearl_zoo.storage.hub import with_checksum
from pearl_zoo.utils.files import safe_name

CONFIG, CURVE = "config.yml", "learning_curve.png"
VIDEOS = MP4, GIF = "replay.mp4", "replay.gif"  # the hub shows replay.mp4 next to the card
_TASK = "reinforcement-learning"
# Characters with a meaning in Markdown, HTML or the hub's formulas. An underscore inside a word is harmless.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "$": "&#36;", "[": "&#91;", "]": "&#93;"}


@dataclass(frozen=True)
class CardScore:
    mean: float
    std: float
    episodes: int
    seed: int
    deterministic: bool

    def __str__(self) -> str:
        return f"{self.mean:.2f} +/- {self.std:.2f}"


@dataclass(frozen=True)
class ModelCard:
    library: ClassVar[str] = "pearl_zoo"  # the library that loads the files

    repo_id: str
    algorithm: str
    env_id: str
    timesteps: int
    versions: dict[str, str]
    score: CardScore | None
    config: str
    files: Collection[str]
    description: str | None = None
    license: str | None = None
    is_team: bool = False
    is_turn_based: bool = False
    has_memory: bool = False
    stickiness: float | None = None  # the probability of sticky actions, for an Atari game
    is_search: bool = False  # the agent optimised a black-box function
    has_recipe: bool = True  # the file can rebuild the environment
    is_seeded: bool = True
    was_under_vec_normalize: bool = False
    packages: Collection[str] = ()  # modules that register the environment or the algorithm
    needs_consent: bool = False  # the config names modules or paths
    foreign_wrappers: Collection[str] = ()
    own_objects: Collection[str] = ()  # settings whose objects are stored by name only
    withheld: Mapping[str, Collection[str]] = field(default_factory=dict)  # the withheld names, by kind
    env_keywords: Collection[str] = ()  # the withheld keyword arguments of the environment

    def render(self) -> bytes:
        sections = [self._opening(), self._result(), self._to_supply(), self._usage(), self._training()]
        blocks = [f"---\n{self._metadata()}\n---", *(block for section in sections for block in section if block)]
        return with_checksum(("\n\n".join(blocks) + "\n").encode())

    def _metadata(self) -> str:
        results = [
            EvalResult(
                task_type=_TASK,
                task_name=_TASK,
                dataset_type=safe_name(self.env_id),
                dataset_name=self.env_id,
                metric_type="mean_reward",
                metric_name="mean_reward",
                metric_value=str(self.score),
                verified=False,
            )
        ]
        tags = [
            self.env_id,
            "deep-reinforcement-learning",
            _TASK,
            self.library.replace("_", "-"),
            self.algorithm.lower(),
        ]
        return ModelCardData(
            library_name=self.library,
            license=self.license,
            pipeline_tag=_TASK,
            tags=[*tags, *(["multi-agent", "pettingzoo"] if self.is_team else [])],
            model_name=self.algorithm if self.score else None,
            eval_results=results if self.score else None,
        ).to_yaml()

    def _opening(self) -> list[str]:
        algorithm, env_id = _inline(self.algorithm), _inline(self.env_id)
        kind = "A team" if self.is_team else "A solution" if self.is_search else "An agent"
        return [
            f"# {algorithm} on {env_id}",
            f"{kind} for **{env_id}**, trained with **{algorithm}** for {self.timesteps:,} steps and published with "
            "pearl_zoo.",
            *map(_paragraph, re.split(r"\n\s*\n", self.description or "")),
        ]

    def _result(self) -> list[str]:
        blocks = []
        if (score := self.score) is not None:
            actions = "deterministic" if score.deterministic else "sampled"
            blocks.append(
                f"**Mean return {score}** (mean and standard deviation) over {score.episodes} episodes with "
                f"{actions} actions, starting from seed {score.seed}. The score was measured when the agent was "
                "published."
            )
        if self.stickiness is not None:
            chance = f"used: each frame repeats the previous action with probability {self.stickiness:.0%}"
            sticky = chance if self.stickiness else "not used"
            blocks.append(f"Scores are unclipped and cover whole games. Sticky actions were {sticky}.")
        if GIF in self.files:
            blocks.append(f"![An episode]({GIF})")
        if CURVE in self.files:
            blocks.append(f"![The return during training]({CURVE})")
        if MP4 in self.files:
            blocks.append(f"[Watch an episode]({MP4})")
        return ["## Result", *blocks] if blocks else []

    def _to_supply(self) -> list[str]:
        items = [f"- the {kind} {_inline(name)}" for kind, names in self.withheld.items() for name in names]
        opening = "The following values were not published, because they contained the publisher's own text or paths:"
        return ["## What you must supply", opening, "\n".join(items)] if items else []

    def _usage(self) -> list[str]:
        source = f"hf://{self.repo_id}"
        keywords = ", trust_wrappers=True" if self._consent_flags() and self.has_recipe else ""
        keywords += ", normalize_observations=True" * self.was_under_vec_normalize
        if self.env_keywords and self.has_recipe:
            keywords += f", env_kwargs={{{', '.join(f'{name!r}: ...' for name in self.env_keywords)}}}"
        lines = [
            *(f"import {name}" for name in ["pearl_zoo", *self.packages]),
            "",
            f'model = pearl_zoo.load("{source}"{keywords})',
            *(["print(model.solution)"] if self.is_search else self._first_step()),
        ]
        blocks = ["## Usage", code("\n".join(lines), "python")]
        if self.has_recipe:
            flags = [*self._keyword_flags(), *self._package_flags(), *self._consent_flags()]
            blocks.append(code(_command("enjoy", "--model", source, *flags), "bash"))
        if self.foreign_wrappers:
            blocks.append(
                f"The environment needs wrappers from outside Gymnasium: {_listed(self.foreign_wrappers)}. Trusting "
                "them imports their modules, which runs their code. You do not need them to call `predict`."
            )
        if self.own_objects:
            blocks.append(
                "These settings were Python objects, and the files store only their names: "
                f"{_listed(self.own_objects)}. If `load` or `learn` needs one of them, it asks you to pass it in "
                "`custom_objects`."
            )
        return blocks

    def _first_step(self) -> list[str]:
        env = "env = model.make_env()" if self.has_recipe else "env = ...  # the environment used for training"
        state, note = ("state", "  # pass the state back in as state=") if self.has_memory else ("_", "")
        if self.is_turn_based:
            turn = "{env.agent_selection: env.observe(env.agent_selection)}"
            return [env, "env.reset()", f"actions, {state} = model.predict({turn}, deterministic=True){note}"]
        plural = "s" if self.is_team else ""
        return [
            env,
            f"observation{plural}, info{plural} = env.reset()",
            f"action{plural}, {state} = model.predict(observation{plural}, deterministic=True){note}",
        ]

    def _training(self) -> list[str]:
        blocks = ["## Training"]
        if self.has_recipe and not self.own_objects:
            folder = safe_name(self.repo_id.partition("/")[2])
            commands = [
                _command("pull", "--repo-id", self.repo_id, "--output", folder, *self._consent_flags()),
                _command("train", "--conf-file", f"{folder}/{CONFIG}", *self._keyword_flags(), *self._package_flags()),
            ]
            seed = "the same settings and seed" if self.is_seeded else "the same settings and a random seed"
            blocks += [f"These commands train a new agent with {seed}:", code("\n".join(commands), "bash")]
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        details = [f"<details><summary>{CONFIG}</summary>", code(self.config, "yaml"), "</details>"]
        return [*blocks, *details, f"Published with {_inline(versions)}."]

    def _keyword_flags(self) -> list[str]:
        return ["--env-kwargs", *(f"{name}:YOURS" for name in self.env_keywords)] if self.env_keywords else []

    def _package_flags(self) -> list[str]:
        return ["--gym-packages", *self.packages] if self.packages else []

    def _consent_flags(self) -> list[str]:
        return ["--trust-wrappers"] if self.foreign_wrappers or self.needs_consent else []


def _command(*words: str) -> str:
    return shlex.join(["pearl-zoo", *words])


def _inline(text: str) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), " ".join(text.split()))


def _paragraph(text: str) -> str:
    """Escape a paragraph and keep its line breaks. At the start of a line, list and heading markers are escaped too."""
    lines = (re.sub(r"^([-+=:])|^(\d+)([.)])", r"\2\\\1\3", _inline(line)) for line in text.splitlines())
    return "  \n".join(filter(None, lines))


def _listed(names: Collection[str]) -> str:
    return ", ".join(map(_inline, names))


def code(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
