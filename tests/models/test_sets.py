"""Sequence and Graph observations: their padding, their encoders, and actions that choose an item."""

import warnings

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from gymnasium.spaces import GraphInstance
from gymnasium.utils.env_checker import data_equivalence

import pearl_zoo
from pearl_zoo import A2C, DQN, ES, PPO, QRDQN, SAC, TD3, DynaQ, MaskablePPO, cli, evaluate_policy
from pearl_zoo.errors import EnvError, PearlWarning, UsageError
from pearl_zoo.models.sets import Adjacency
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.spaces.observations import ObservationCodec, single_observation
from pearl_zoo.spaces.sets import Padding
from pearl_zoo.spaces.structure import space_from_data, space_to_data

JOBS = "pearl_zoo/Scheduling-v0"
POINT = spaces.Box(-5, 5, (2,))
RECORD = spaces.Dict(at=POINT, kind=spaces.Discrete(3, start=1))
SPACES = {
    "listed": spaces.Sequence(POINT),
    "stacked": spaces.Sequence(POINT, stack=True),
    "symbols": spaces.Sequence(spaces.Discrete(4, start=2)),
    "records": spaces.Sequence(RECORD),
    "stacked records": spaces.Sequence(RECORD, stack=True),
    "pairs": spaces.Sequence(spaces.Tuple([spaces.MultiDiscrete([2, 3]), spaces.MultiBinary(2)])),
    "bytes": spaces.Sequence(spaces.Box(0, 255, (3,), np.uint8), stack=True),
    "graph": spaces.Graph(POINT, spaces.Box(0, 1, (1,))),
    "labelled graph": spaces.Graph(spaces.Discrete(3), spaces.Discrete(2)),
}
ENGINES = ("compiled", "eager")
SMALL = {"net_arch": [8], "item_size": 8}


def sample(space, count):
    if isinstance(space, spaces.Dict):
        return {key: sample(part, count) for key, part in space.items()}
    if isinstance(space, spaces.Graph):
        return space.sample(num_nodes=count, num_edges=2 * count if count > 1 else 0)
    return space.sample(mask=(count, None)) if isinstance(space, spaces.Sequence) else space.sample()


def shuffled(value, order):
    if not isinstance(value, GraphInstance):
        return value[order]
    links = np.argsort(order)[value.edge_links]
    return GraphInstance(value.nodes[order], value.edges[::-1], links[::-1])


class Items(gym.Env):
    """Shows one to five random items, and refuses to take one that is absent."""

    def __init__(self, items, action_space=None):
        self.observation_space = spaces.Dict(items=items, clock=spaces.Box(0, 1, (1,)))
        self.action_space = action_space or spaces.Discrete(5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.show(), {}

    def show(self):
        self.count = int(self.np_random.integers(1, 6))
        return sample(self.observation_space, self.count)

    def step(self, action):
        assert np.ndim(action) or action < self.count
        return self.show(), float(np.sum(action) == 0), self.np_random.random() < 0.2, False, {}


def scheduler(kind=PPO, options=None, **settings):
    sizes = {PPO: {"n_steps": 16, "batch_size": 16, "n_epochs": 1}, ES: {"population_size": 4}, A2C: {}}
    sizes = sizes.get(PPO if issubclass(kind, PPO) else kind, {"learning_starts": 20, "batch_size": 8})
    settings = {"env": JOBS, "seed": 0, "engine": "eager", **sizes, **settings}
    return kind("MultiInputPolicy", policy_kwargs={"select_from": "jobs", **SMALL, **(options or {})}, **settings)


def jobs(count, seed=0):
    return {"jobs": np.random.default_rng(seed).random((count, 4), np.float32)}


def sharpen(model):
    """A new policy is almost uniform, which would hide a difference."""
    with torch.no_grad():
        model.policy.actor.head.weight.mul_(100)
    return model


# Padding


@pytest.mark.parametrize("name", SPACES)
def test_a_set_survives_padding_alone_and_in_a_batch(name):
    space = SPACES[name]
    space.seed(0)
    assert space_from_data(space_to_data(space)) == space
    codec, values = ObservationCodec(space, Padding(4)), [sample(space, count) for count in (2, 4, 1)]
    packed, is_single = codec.parse(tuple(values))
    assert (len(packed), is_single) == (3, False)
    assert packed["present"].tolist() == [[1, 1, 0, 0], [1, 1, 1, 1], [1, 0, 0, 0]]
    for row, value in enumerate(values):
        alone, is_single = codec.parse(value)
        assert (is_single, alone.tobytes()) == (True, packed[row].tobytes())
        assert single_observation(space, packed, row) in space
        assert data_equivalence(codec.unpack(packed)[row], value)


def test_the_features_of_a_set_are_its_items_and_then_their_flags():
    codec = ObservationCodec(SPACES["records"], Padding(2))
    packed, _ = codec.parse([{"at": [3, 4], "kind": 2}])
    assert codec.features(packed).tolist() == [[3, 4, 0, 0, 0, 1, 0, 1, 0, 0, 1, 0]]
    codec = ObservationCodec(SPACES["bytes"], Padding(2))
    assert codec.features(codec.parse([[9, 0, 255]])[0]).tolist() == [[9, 0, 255, 0, 0, 0, 1, 0]]


@pytest.mark.parametrize("empty", [(), [], np.zeros((0, 2)), np.array([])])
def test_an_empty_set_may_come_in_any_form(empty):
    packed, is_single = ObservationCodec(SPACES["listed"], Padding(2)).parse(empty)
    assert (is_single, packed["present"].tolist()) == (True, [[0, 0]])


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("listed", np.zeros((4, 2)), "has 4 items, but max_items is 3"),
        ("listed", (np.zeros((1, 2)), np.zeros((4, 2))), "has 4 items, but max_items is 3"),
        ("listed", np.zeros((2, 3)), r"has shape \(3,\), but its space has shape \(2,\)"),
        ("listed", None, "must hold a sequence of items"),
        ("listed", [[0, np.nan]], "has nan in"),
        ("symbols", [2, 9], "has 9 in"),
        ("symbols", [2.5], "not a valid int64"),
        ("records", [{"at": [0, 0]}], "'kind'] is missing"),
        ("stacked records", {"at": np.zeros((2, 2)), "kind": [1]}, "have 2 and 1 rows"),
        ("graph", np.zeros((2, 2)), "must be a GraphInstance"),
        ("graph", GraphInstance(np.zeros((4, 2)), None, None), "has 4 nodes, but max_items is 3"),
        ("graph", GraphInstance(np.zeros((2, 2)), np.zeros((3, 1)), np.zeros((3, 2), int)), "max_edges is 2"),
        ("graph", GraphInstance(np.zeros((2, 2)), np.zeros((1, 1)), [[0, 2]]), "names the node 2, but the graph has 2"),
        ("graph", GraphInstance(np.zeros((2, 2)), np.zeros((2, 1)), [[0, 1]]), "have 2 and 1 rows"),
        ("graph", GraphInstance(np.zeros((2, 2)), None, [[0, 1]]), "must hold a sequence of edges"),
    ],
)
def test_a_set_that_does_not_fit_is_refused(name, value, message):
    with pytest.raises(UsageError, match=message):
        ObservationCodec(SPACES[name], Padding(3, 2)).parse(value)


def test_items_share_their_statistics_and_padding_does_not_count():
    space = spaces.Sequence(spaces.Box(-99, 99, (1,)))
    small, large = (ObservationCodec(space, Padding(size)) for size in (3, 5))
    normalizer, rows = Normalizer.of(small), small.features(small.pack([[[10], [30]], [[50]]]))
    normalizer.update(rows)
    # The weights are 1/4, 1/4 and 1/2.
    assert normalizer.mean[:3] == pytest.approx([35] * 3, rel=1e-3)
    assert normalizer.variance[:3] == pytest.approx([275] * 3, rel=1e-3)
    assert normalizer(rows)[:, 3:].tolist() == [[1, 1, 0], [1, 0, 0]]
    normalizer.update(small.features(small.pack([[]])))
    other = Normalizer.of(large)
    other.load_state_dict(normalizer.state_dict())
    assert (*other.mean[:5], *other.variance[:5]) == pytest.approx([35] * 5 + [275] * 5, rel=1e-3)


# Encoders


@pytest.mark.parametrize("set_encoder", ["pooling", "attention"])
@pytest.mark.parametrize("name", ["stacked", "graph"])
def test_the_policy_ignores_order_and_padding(name, set_encoder):
    def build(**limits):
        options = {"select_from": "items", "set_encoder": set_encoder, **SMALL, **limits}
        return PPO("MlpPolicy", Items(SPACES[name]), policy_kwargs=options, n_steps=16, batch_size=16, **settings)

    settings = {"normalize_observations": True, "engine": "eager", "seed": 0, "n_epochs": 1}
    model, padded = sharpen(build().learn(16)), build(max_items=30, max_edges=10)  # which indexes along the edges
    padded.set_parameters(model.get_parameters())
    seen, order = sample(model.observation_space, 4), np.array([2, 0, 3, 1])
    moved = {**seen, "items": shuffled(seen["items"], order)}
    expected = model.action_probabilities(seen)
    assert expected[4] == 0
    assert np.ptp(expected[:4]) > 1e-3
    assert model.action_probabilities(moved)[:4] == pytest.approx(expected[order], abs=1e-5)
    assert padded.action_probabilities(seen) == pytest.approx([*expected, *[0] * 25], abs=1e-5)
    for value in (model.predict_values(moved), padded.predict_values(seen)):
        assert value == pytest.approx(model.predict_values(seen), abs=1e-4)


@pytest.mark.parametrize("n_nodes", [3, 20])
def test_messages_are_weighted_means_over_each_direction(n_nodes):
    sources, targets = torch.tensor([[0, 1, 0, 0]]), torch.tensor([[2, 2, 1, 0]])
    present, weights = torch.tensor([[1.0, 1, 1, 0]]), torch.tensor([[[1.0], [2], [3], [0]]])
    hidden = 10.0 ** torch.arange(n_nodes)[None, :, None]
    incoming, outgoing = Adjacency(sources, targets, weights, present, n_nodes).messages(hidden)
    assert incoming[0, :3, 0].tolist() == [0, 3, (1 + 20) / 2]
    assert outgoing[0, :3, 0].tolist() == [(100 + 30) / 2, 200, 0]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("records", {"set_encoder": "attention"}),
        ("graph", {}),
        pytest.param("labelled graph", {"max_items": 20, "max_edges": 10}, marks=pytest.mark.slow),
    ],
)
def test_the_encoders_run_as_native_code_and_learn_as_in_eager(name, options):
    options = {"select_from": "items", "item_layers": 1, **SMALL, **options}
    settings = {"policy_kwargs": options, "n_steps": 16, "batch_size": 8, "n_epochs": 2, "seed": 0}
    native, eager = (PPO("MlpPolicy", Items(SPACES[name]), **settings, engine=how).learn(32) for how in ENGINES)
    assert native.engine_paths["act"] == native.engine_paths["gradient_step"] == "native code"
    for ours, theirs in zip(native.policy.parameters(), eager.policy.parameters(), strict=True):
        assert torch.allclose(ours, theirs, atol=1e-4)


def test_an_encoder_of_your_own_gets_the_padded_arrays():
    class Total(torch.nn.Module):
        def __init__(self, space):
            super().__init__()
            assert space["items"]["items"].shape == (7, 2)

        def forward(self, seen):
            return (seen["items"]["items"] * seen["items"]["present"][:, :, None]).sum(1)

    model = PPO("MlpPolicy", Items(SPACES["listed"]), policy_kwargs={"max_items": 7, "encoder": Total})
    packed, _ = model.observation_codec.parse({"items": [[1, 2], [3, 4]], "clock": [0]})
    assert model.policy.actor.encoder(torch.as_tensor(model.features(packed))).tolist() == [[4, 6]]


@pytest.mark.parametrize(("kind", "options"), [(SAC, {"memory": "gru"}), (TD3, {})])
def test_continuous_actions_can_follow_from_several_sets(kind, options):
    env = Items(spaces.Dict(sites=SPACES["graph"], orders=SPACES["records"]), spaces.Box(-1, 1, (2,)))
    options = {"max_items": {"items": 5}, **SMALL, **options}
    model = kind("MlpPolicy", env, policy_kwargs=options, learning_starts=20, batch_size=8, engine="eager")
    before = model.get_parameters()["policy"]
    after = model.learn(24).get_parameters()["policy"]
    assert not any(torch.equal(before[name], after[name]) for name in before if name.endswith("embed.weight"))
    assert model.predict(env.reset()[0])[0] in env.action_space


# Choosing an item


@pytest.mark.parametrize("kind", [PPO, MaskablePPO, A2C, DQN, QRDQN, SAC, ES])
def test_an_agent_that_trains_on_five_items_acts_on_thirty(kind, tmp_path):
    env = Items(SPACES["stacked"])
    settings = {"env": lambda: Items(SPACES["stacked"]), "normalize_observations": True}
    scheduler(kind, {"select_from": "items"}, **settings).learn(32).save(tmp_path / "small")
    small, large = (pearl_zoo.load(tmp_path / "small", custom_objects=own) for own in ({}, {"max_items": 30}))
    batch = [sample(env.observation_space, count) for count in (1, 3, 5)]
    assert large.predict(batch, deterministic=True)[0].tolist() == small.predict(batch, deterministic=True)[0].tolist()
    many = [sample(env.observation_space, 29) for _ in range(20)]
    assert 5 <= large.predict(many)[0].max() < 29
    with pytest.raises(UsageError, match="has 29 items, but max_items is 5"):
        small.predict(many[0])


def test_the_size_of_the_environments_action_space_does_not_matter():
    model = scheduler(options={"max_items": 30}).learn(16)
    larger = gym.make(JOBS, min_jobs=30, max_jobs=30)
    assert evaluate_policy(model, larger, 1, return_episode_rewards=True)[1] == [30]
    with pytest.raises(EnvError, match="has 31 items, but max_items is 30"):
        evaluate_policy(model, gym.make(JOBS, min_jobs=31, max_jobs=31))
    with pytest.raises(EnvError, match="needs an action for each item"):
        scheduler(
            env=Items(SPACES["listed"], spaces.Discrete(1)), options={"select_from": "items", "max_items": 5}
        ).learn(16)


class FirstIsLocked(gym.Wrapper):
    def action_masks(self):
        count = self.env.unwrapped.action_masks().sum()
        return np.arange(count) >= (count > 1)

    def step(self, action):
        assert self.action_masks()[action]
        return super().step(action)


def test_the_environments_own_mask_applies_too():
    with warnings.catch_warnings(action="error"):
        scheduler().learn(16).predict(jobs(3))
    model = scheduler(env=FirstIsLocked(gym.make(JOBS))).learn(48)
    for mask in ([0, 1, 0], [0, 1, 0, *[1] * 7]):
        assert model.action_probabilities(jobs(3), mask).tolist() == [0, 1, *[0] * 8]
    with pytest.warns(PearlWarning, match="trained with action masks"):
        assert model.predict(jobs(1))[0] == 0
    with pytest.raises(UsageError, match="mask has 2 value"):
        model.predict(jobs(3), action_masks=[1, 1])
    with pytest.raises(UsageError, match="allows no action"):
        model.predict(jobs(0), action_masks=[])


@pytest.mark.parametrize("mode", list(gym.vector.AutoresetMode))
def test_vector_environments_give_sets(mode):
    envs = gym.vector.SyncVectorEnv([lambda: Items(SPACES["graph"])] * 2, autoreset_mode=mode)
    model = scheduler(env=envs, options={"select_from": "items"}).learn(32)
    assert model.predict(envs.reset()[0])[0].shape == (2,)


@pytest.mark.parametrize("kind", [PPO, DQN])
def test_a_run_resumes_exactly(kind, tmp_path):
    whole = scheduler(kind, normalize_observations=True).learn(32)
    whole.save(tmp_path / "half", include_replay=True)
    resumed = pearl_zoo.load(tmp_path / "half")
    for model in (whole, resumed):
        model.learn(32, reset_num_timesteps=False)
    assert all(map(torch.equal, whole.policy.parameters(), resumed.policy.parameters()))


@pytest.mark.filterwarnings("ignore:The replay buffer is empty")
def test_new_limits_leave_out_the_stored_observations(tmp_path):
    scheduler(DQN).learn(24).save(tmp_path / "model", include_replay=True)
    assert len(DQN.load(tmp_path / "model", max_items=10).replay_buffer) == 24
    with pytest.warns(PearlWarning, match="other limits on their sets"):
        larger = DQN.load(tmp_path / "model", max_items=12)
    assert len(larger.learn(8, reset_num_timesteps=False).replay_buffer) == 8


def test_attention_over_many_items_loads_again_or_is_refused_at_once(tmp_path):
    scheduler(options={"set_encoder": "attention"}).save(tmp_path / "model", policy_only=True)
    assert PPO.load(tmp_path / "model", max_items=2200).action_space.n == 2200
    with pytest.raises(UsageError, match=r"Encoding 16 set.* of 65,536 items needs"):
        scheduler(options={"set_encoder": "attention", "max_items": 2**16})


def test_the_commands_train_on_few_items_and_score_on_many(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    options = ["policy_kwargs:dict(select_from='jobs', item_size=8)", "n_envs:1", "n_steps:16", "batch_size:16"]
    options += ["n_epochs:1", "engine:eager", "eval_episodes:1", "final_episodes:1"]
    assert cli.main(["check", "--env", JOBS, "-n", "30"]) == 0
    assert cli.main(["train", "--algo", "ppo", "--env", JOBS, "-n", "16", "--hyperparams", *options]) == 0
    larger = ["eval", "--algo", "ppo", "--env", JOBS, "--n-episodes", "1", "--env-kwargs", "min_jobs:30", "max_jobs:30"]
    assert cli.main(larger) != 0
    assert "use --max-items" in capsys.readouterr().err
    assert cli.main([*larger, "--max-items", "30", "--json"]) == 0
    assert '"lengths": [30]' in capsys.readouterr().out


def test_a_function_gets_the_set_without_padding_and_a_mask_may_cover_only_the_items():
    def first_allowed(observation):
        sizes.append(len(observation["jobs"]))
        return int(sizes[-1] > 1)

    sizes, env = [], FirstIsLocked(gym.make(JOBS, min_jobs=10))
    evaluate_policy(first_allowed, env, 1)
    assert sizes == list(range(10, 0, -1))
    assert evaluate_policy("random", env, 3, return_episode_rewards=True)[1] == [10] * 3


class Unmasked(gym.Env):
    """Three jobs to remove one by one, beside a set that has more items than there are actions."""

    observation_space = spaces.Dict(jobs=spaces.Sequence(POINT), machines=spaces.Sequence(POINT))
    action_space = spaces.Discrete(8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.jobs = [np.zeros(2, np.float32) for _ in range(3)]
        return self.observation(), {}

    def step(self, action):
        self.jobs.pop(action)
        return self.observation(), 1.0, not self.jobs, False, {}

    def observation(self):
        return {"jobs": tuple(map(np.copy, self.jobs)), "machines": tuple(np.ones((9, 2), np.float32))}


def test_select_from_masks_absent_items_without_an_agent(capsys, monkeypatch):
    def last(observation, action_masks):
        masks.append(action_masks.tolist())
        return len(observation["jobs"]) - 1

    masks = []
    assert evaluate_policy(last, Unmasked, 1, select_from="jobs") == (3, 0)
    assert masks == [[at < count for at in range(8)] for count in (3, 2, 1)]
    assert evaluate_policy("random", Unmasked, 10, seed=0, select_from="jobs") == (3, 0)
    monkeypatch.setitem(gym.registry, "Unmasked-v0", gym.envs.registration.EnvSpec("Unmasked-v0", Unmasked))
    assert cli.main(["check", "--env", "Unmasked-v0", "-n", "9", "--select-from", "jobs"]) == 0
    assert "return 3.00" in capsys.readouterr().out
    for policy, env, cause in (
        ("random", JOBS, "Did you mean 'jobs'"),
        ("random", "CartPole-v1", "CartPole-v1 has none"),
        (scheduler(), JOBS, "from its policy_kwargs"),
    ):
        with pytest.raises(UsageError, match=cause):
            evaluate_policy(policy, env, select_from="job")


def test_a_replay_buffer_keeps_its_padding(tmp_path):
    scheduler(DQN).learn(24).save_replay_buffer(tmp_path / "buffer")
    (same := scheduler(DQN)).load_replay_buffer(tmp_path / "buffer")
    assert len(same.replay_buffer) == 24
    with pytest.raises(UsageError, match="different max_items"):
        scheduler(DQN, {"max_items": 20}).load_replay_buffer(tmp_path / "buffer")


@pytest.mark.slow
@pytest.mark.parametrize("kind", [PPO, ES])
def test_workers_give_the_same_result(kind):
    settings = {"n_envs": 2, "normalize_observations": True}
    alone, shared = (scheduler(kind, {"max_items": 12}, n_workers=n, **settings).learn(64) for n in (1, 2))
    for ours, theirs in zip(alone.policy.parameters(), shared.policy.parameters(), strict=True):
        assert torch.allclose(ours, theirs, atol=1e-5)


def test_a_rule_can_be_cloned_and_a_loop_of_your_own_can_train():
    seen = [jobs(2 + seed % 5, seed) for seed in range(64)]
    shortest = [int(own["jobs"][:, 0].argmin()) for own in seen]
    model = scheduler().pretrain({"observations": seen, "actions": shortest}, n_epochs=60, learning_rate=0.02)
    assert np.mean(model.predict(seen, deterministic=True)[0] == shortest) > 0.9
    episode = model.start_episode(jobs(1))
    assert episode.act() == 0
    episode.step(jobs(0), 1.0, terminated=True)


@pytest.mark.parametrize(
    ("kind", "options", "settings", "message"),
    [
        (PPO, {"select_from": None}, {}, "is Sequence, so its size varies.*max_items=50"),
        (PPO, {"select_from": "job"}, {}, "Did you mean 'jobs'"),
        (PPO, {"max_items": 0}, {}, "max_items"),
        (PPO, {"max_items": 10**9}, {}, "max_items"),
        (PPO, {"max_items": {"job": 5}}, {}, r"sets are \['jobs'\]"),
        (PPO, {"memory": "gru"}, {}, "select_from cannot be combined with memory"),
        (PPO, {"share_torso": True}, {}, "cannot share layers"),
        (PPO, {}, {"action_masking": False}, "needs action_masking"),
        (PPO, {}, {"env": "CartPole-v1"}, "has no Sequence or Graph"),
        (PPO, {"select_from": "items"}, {"env": Items(SPACES["listed"], POINT)}, "needs a Discrete action space"),
        (PPO, {}, {"env": Items(spaces.Sequence(SPACES["listed"]))}, "cannot hold images or further sets"),
        (DQN, {}, {"dueling": True}, "dueling cannot be combined with select_from"),
        (DynaQ, {}, {}, "Dyna-Q's model does not support"),
    ],
)
def test_what_cannot_work_is_refused_by_name(kind, options, settings, message):
    with pytest.raises(UsageError, match=message):
        scheduler(kind, options, **settings)
