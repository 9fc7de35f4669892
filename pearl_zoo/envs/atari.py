"""Atari games with the preprocessing of Mnih et al. (2015): as a wrapper, and as a batch that ale-py runs in C++."""

import re
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from pearl_zoo.envs.batch import Step
from pearl_zoo.envs.monitors import RAW_SCORE
from pearl_zoo.envs.vector import SelfResetting
from pearl_zoo.errors import UsageError, import_extra

_FIRE = 1
# Keywords of the environment that the C++ batch takes too. With any other, each game is stepped through the wrapper.
BATCH_KEYWORDS = {"repeat_action_probability", "full_action_space", "max_num_frames_per_episode"}


def is_atari(env_id: str) -> bool:
    return bool(re.fullmatch(r"(.*:)?(ALE/\w+-v5|\w+NoFrameskip-v4)", env_id))


class Atari(gym.wrappers.AtariPreprocessing):
    """The standard Atari preprocessing, with the arguments of SB3's `AtariWrapper`.

    The first step of each life presses FIRE, because some games wait for it.

    - `env`: The Atari environment to wrap.
    - `noop_max`: The maximum number of no-op actions after a reset.
    - `frame_skip`: The number of frames for which each action is repeated.
    - `screen_size`: The side length of the greyscale observation, in pixels.
    - `terminal_on_life_loss`: Whether losing a life ends the episode. The game itself continues.
    - `clip_reward`: Whether to replace each reward with its sign.
    """

    def __init__(
        self,
        env: gym.Env,
        noop_max: int = 30,
        frame_skip: int = 4,
        screen_size: int = 84,
        terminal_on_life_loss: bool = True,
        clip_reward: bool = True,
    ) -> None:
        import_extra("cv2", "atari")
        sizes = {"noop_max": noop_max, "frame_skip": frame_skip, "screen_size": screen_size}
        self.options: dict[str, Any] = {
            **sizes,
            "terminal_on_life_loss": terminal_on_life_loss,
            "clip_reward": clip_reward,
        }
        gym.utils.RecordConstructorArgs.__init__(self, **self.options)
        super().__init__(env, noop_max, frame_skip, screen_size, grayscale_newaxis=True)
        self.can_fire = env.get_wrapper_attr("get_action_meanings")()[_FIRE] == "FIRE"
        self.was_real_done = True  # SB3's name, by which an evaluation asks for a new game

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if self.was_real_done:
            self._frame, self._info = super().reset(seed=seed, options=options)
        self.was_real_done, self._lives, self._is_new_life = True, self.ale.lives(), True
        return self._frame, self._info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        action = _FIRE if self._is_new_life and self.can_fire else action
        self._frame, reward, terminated, truncated, self._info = super().step(action)
        lives, self._lives = self._lives, self.ale.lives()
        self._is_new_life = 0 < self._lives < lives
        is_cut = self._is_new_life and self.options["terminal_on_life_loss"] and not (terminated or truncated)
        self.was_real_done = not is_cut
        paid = float(np.sign(float(reward))) if self.options["clip_reward"] else reward
        return self._frame, paid, terminated or is_cut, truncated, self._info


class AtariBatch(SelfResetting):
    """Runs many copies of the game `like` in C++, with the same preprocessing. Their state cannot be saved."""

    def __init__(self, like: gym.Env, n_envs: int) -> None:
        import torch  # imported here, because workers import this module and do not need torch

        spec = like.unwrapped.spec
        assert spec is not None
        super().__init__(like.observation_space, like.action_space, n_envs, spec.id)
        self._options, self._can_fire = like.get_wrapper_attr("options"), like.get_wrapper_attr("can_fire")
        height, width, depth = self.codec.shape
        # We handle lives and reward clipping ourselves, because the score of the whole game is needed too.
        self._env = import_extra("ale_py.vector_env", "atari").AtariVectorEnv(
            spec.kwargs["game"],
            n_envs,
            num_threads=min(n_envs, torch.get_num_threads()),
            autoreset_mode=gym.vector.AutoresetMode.SAME_STEP,
            img_height=height,
            img_width=width,
            stack_num=1,
            frameskip=self._options["frame_skip"],
            noop_max=self._options["noop_max"],
            reward_clipping=False,
            use_fire_reset=False,
            **{name: value for name, value in spec.kwargs.items() if name in BATCH_KEYWORDS},
        )
        like.close()
        self._frames = np.zeros((depth, n_envs, height, width), np.uint8)

    def _reset(self, seeds: Sequence[int]) -> None:
        frames, infos = self._env.reset(seed=np.resize(seeds, self.n_envs) % 2**31)
        self._lives, self._is_new_life = infos["lives"], np.ones(self.n_envs, bool)
        self._scores, self._raw_steps = np.zeros(self.n_envs), np.zeros(self.n_envs, int)
        self._frames[:] = 0
        self._frames[-1] = frames[:, 0]
        self.observations = self._stacked()

    def _step(self, actions: np.ndarray) -> Step:
        actions = np.where(self._is_new_life & self._can_fire, _FIRE, actions).astype(np.int64)
        frames, rewards, terminated, truncated, infos = self._env.step(actions)
        is_over, lives = terminated | truncated, infos["lives"]
        has_lost_life = (lives > 0) & (lives < self._lives) & ~is_over
        terminated = terminated | (has_lost_life & self._options["terminal_on_life_loss"])
        self._lives, self._is_new_life = lives, has_lost_life | is_over
        self._scores += rewards
        self._raw_steps += 1
        self.timesteps += self.n_envs
        reports = [{RAW_SCORE: score} for score in zip(self._scores.tolist(), is_over.tolist(), strict=True)]
        self._scores[is_over], self._raw_steps[is_over] = 0, 0

        self._frames[:-1], self._frames[-1] = self._frames[1:], frames[:, 0]
        if is_over.any():
            self._frames[-1, is_over] = infos["final_obs"][is_over, 0]
        last = self.observations = self._stacked()
        if ended := np.flatnonzero(terminated | truncated).tolist():
            self._frames[:-1, ended], self._frames[-1] = 0, frames[:, 0]
            self.observations = self._stacked()
        paid = np.sign(rewards) if self._options["clip_reward"] else rewards
        return Step(last, paid.astype(float), terminated, truncated, None, reports, ended)

    def _stacked(self) -> np.ndarray:
        return np.stack(list(self._frames), -1)

    def get_attr(self, name: str) -> list[Any]:
        return self._raw_steps.tolist() if name == "raw_steps" else [getattr(self._env, name)] * self.n_envs

    def has_attr(self, name: str) -> bool:
        return name in ("raw_steps", "_max_episode_steps")

    def set_attr(self, name: str, value: Any, rows: Sequence[int]) -> None:
        raise UsageError(
            f"These Atari games run in C++, so {name!r} cannot be set on them. To get Python environments, pass a "
            "function that creates one as `env`."
        )

    def render(self) -> Any:
        return self._frames[-1, 0, :, :, None].repeat(3, -1)
