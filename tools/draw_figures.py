"""Draws the manual's figures of the zoo's learning curves, of the speed table, of an archive and of agents at play."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageOps
from score_evolution import GRID

import pearl_zoo
from pearl_zoo import MAPElites
from pearl_zoo.agent.registry import BUILT_IN
from pearl_zoo.experiments import pretrained
from pearl_zoo.experiments.plots import searches
from pearl_zoo.experiments.plots.figures import COLORS, save
from pearl_zoo.export.video import video_writer

DOCS = Path(__file__).parents[1] / "docs"
FEWEST_POINTS = 3  # fewer evaluations make no curve
# The algorithm, the environment, and the steps between two frames.
PLAYERS = (
    ("ppo", "LunarLander-v3", 3),
    ("ppo", "BipedalWalker-v3", 3),
    ("dqn", "PongNoFrameskip-v4", 2),
    ("dqn", "MountainCar-v0", 2),
    ("sac", "Pendulum-v1", 1),
    ("ppo", "MiniGrid-DoorKey-5x5-v0", 1),
)


def curves(algo: str) -> None:
    """Show the task on which the algorithm's runs were evaluated most often."""
    own = [record for record in pretrained.records() if record.algo == algo and record.goal.measure == "return"]
    record = max(own, key=lambda record: sum(len(run.evaluations.steps) for run in record.runs), default=None)
    runs = [run for run in record.runs if run.evaluations.steps] if record else []
    if not record or max((len(run.evaluations.steps) for run in runs), default=0) < FEWEST_POINTS:
        return
    figure = Figure((5, 3), layout="constrained")
    axes = figure.add_subplot(xlabel="Timesteps", ylabel="Evaluation return", title=f"{BUILT_IN[algo]} on {record.env}")
    for run, color in zip(runs, COLORS, strict=False):
        axes.plot(run.evaluations.steps, run.evaluations.values, ".-", color=color, label=f"seed {run.seed}")
    axes.axhline(record.goal.mark, color="grey", linestyle="--", label="threshold")
    axes.locator_params("x", nbins=5)
    axes.legend(fontsize="small")
    save(figure, DOCS / "figures" / f"zoo-{algo}.png", dpi=80)


def speeds() -> None:
    """Read the ratios from the manual's tables, so that the figure cannot disagree with them."""
    text = (DOCS / "results.md").read_text("utf-8").partition("### With a compiled simulator")[0]
    rows = re.findall(r"(?m)^\| ([^|]+) \| (?:SB3|sb3-contrib) \|.*?/.*?\| ([\d.]+)x \|", text)
    names, ratios = zip(
        *sorted(((name.replace("`", ""), float(ratio)) for name, ratio in rows), key=lambda row: row[1]), strict=True
    )
    figure = Figure((7, 0.3 * len(rows) + 0.8), layout="constrained")
    axes = figure.add_subplot(xlabel="Speed, as a multiple of SB3's or sb3-contrib's")
    axes.bar_label(axes.barh(names, ratios, color=COLORS[0]), fmt="%gx", padding=2)
    axes.margins(x=0.1, y=0.02)
    save(figure, DOCS / "figures" / "speed.png", dpi=90)


def archive() -> None:
    model = MAPElites("MlpPolicy", "MeasuredSphere", emitter="cma-mae", sigma=0.5, seed=0, **GRID).learn(500_000)
    save(searches.draw("archive", [("CMA-MAE on MeasuredSphere", model)]), DOCS / "figures" / "archive.png", dpi=90)


def frames(algo: str, env_id: str, stride: int) -> Iterator[np.ndarray]:
    model = pearl_zoo.pretrained(algo, env_id)
    with model.make_env(render_mode="rgb_array") as env:
        observation, _ = env.reset(seed=0)
        for step in itertools.count():
            if step % stride == 0:
                yield np.asarray(ImageOps.pad(Image.fromarray(env.render()), (210, 140), color="white"))
            observation, _, terminated, truncated, _ = env.step(model.predict(observation, deterministic=True)[0])
            if terminated or truncated:
                observation, _ = env.reset()


def agents() -> None:
    with video_writer(DOCS / "figures" / "agents.gif", fps=12) as add_frame:
        for tiles in itertools.islice(zip(*itertools.starmap(frames, PLAYERS), strict=False), 80):
            add_frame(np.vstack([np.hstack(tiles[:3]), np.hstack(tiles[3:])]))


if __name__ == "__main__":
    for name in BUILT_IN:
        curves(name)
    speeds()
    archive()
    agents()
