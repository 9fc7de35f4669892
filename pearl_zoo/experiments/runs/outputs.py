"""Sends a run's logs to its own folder and, optionally, to another TensorBoard folder and to Weights & Biases."""

import uuid
from pathlib import Path
from typing import Any

from pearl_zoo.agent import Agent, saving
from pearl_zoo.errors import StorageError, import_extra
from pearl_zoo.experiments.config.run_config import RunConfig
from pearl_zoo.experiments.config.run_options import PORTABLE_OPTIONS
from pearl_zoo.experiments.redaction import Redaction
from pearl_zoo.experiments.runs.folders import RunFolder
from pearl_zoo.logger import configure
from pearl_zoo.logger.outputs import Output
from pearl_zoo.utils.files import safe_name, write_file


def open_logs(run: RunFolder, config: RunConfig, model: Agent) -> None:
    formats = ["csv", "log", "tensorboard", *(["stdout"] if model.verbose else [])]
    rows = model.run_state.log_state()["rows_at_step"]
    logger = configure(run.folder, formats, resume_from=model.num_timesteps, rows_at_step=rows)
    if (root := config.options.tensorboard_folder) is not None:
        name = f"{config.options.algo.upper()}_{run.folder.name.rpartition('_')[2]}"
        folder = Path(root, safe_name(config.env), name).expanduser()
        logger.output_formats += configure(folder, ["tensorboard"], resume_from=model.num_timesteps).output_formats
    if config.options.track:
        logger.output_formats.append(_WandbOutput(run, config, model))
    model.set_logger(logger)


class _WandbOutput(Output):
    name = "wandb"

    def __init__(self, run: RunFolder, config: RunConfig, model: Agent) -> None:
        wandb, options, folder = import_extra("wandb", "track"), config.options, run.folder.absolute()
        try:
            self._run = wandb.init(
                project=options.wandb_project_name,
                entity=options.wandb_entity,
                tags=options.wandb_tags,
                name=f"{config.env}__{options.algo}__{model.seed}",
                group=f"{config.env}__{options.algo}",
                config=_public_config(config, model),
                dir=folder,
                id=_tracking_id(run),
                resume="allow",
                reinit="create_new",
                # The command line and the console's output would repeat the values that the config withholds.
                settings=wandb.Settings(console="off", x_disable_meta=True),
            )
        except wandb.Error as error:
            message = f"Weights & Biases cannot track the run: {error} Run `wandb login`, or set WANDB_MODE=offline."
            raise StorageError(message) from error
        self._run.define_metric("*", step_metric="global_step")

    def write(self, values: dict[str, Any], step: int) -> None:
        self._run.log({**values, "global_step": step})

    def close(self) -> None:
        self._run.finish()


def _public_config(config: RunConfig, model: Agent) -> dict[str, Any]:
    """Return the run's options and settings without the user's own strings and paths, as `push` publishes them."""
    manifest = saving.to_file(model, include_replay=False, policy_only=True).manifest
    options = config.options.model_dump(include={*PORTABLE_OPTIONS, "policy", "compiled", "eval_env"})
    return {"env": config.env, **options, **Redaction(model).public_settings(manifest)}


def _tracking_id(run: RunFolder) -> str:
    """Return the Weights & Biases run id. It is stored in the run folder, so that a resumed run keeps the same id."""
    file = run.folder / "wandb_id.txt"
    if not file.is_file():
        write_file(file, uuid.uuid4().hex)
    return file.read_text("utf-8").strip()
