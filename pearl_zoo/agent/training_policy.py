"""How a single learner acts in training."""

import numpy as np

from pearl_zoo.agent.batch_stream import BatchStream
from pearl_zoo.agent.collector import EpisodeStream
from pearl_zoo.agent.preprocessor import Preprocessor
from pearl_zoo.agent.simulator_stream import SimulatorStream
from pearl_zoo.envs.batch import EnvBatch
from pearl_zoo.envs.compiled.batch import SimulatorBatch


class TrainingPolicy:
    """Keeps a simulator's stream from one run to the next, as that holds a compiled rollout."""

    def __init__(self, trainee: Preprocessor, rng: np.random.Generator) -> None:
        self.preprocessor, self._rng = trainee, rng
        self._simulated: SimulatorStream | None = None

    def __call__(self, envs: EnvBatch) -> EpisodeStream:
        if not isinstance(envs, SimulatorBatch):
            return BatchStream(self.preprocessor, self._rng, envs)
        if self._simulated is None or self._simulated.envs is not envs:
            self._simulated = SimulatorStream(self.preprocessor, self._rng, envs)
        self._simulated.forget_episodes()
        return self._simulated
