"""The Gymnasium environment."""

import pytest
from gymnasium.utils.env_checker import check_env

import mdpc

GUARDED = """hidden state there in bool
state waited in 0..1
action act in {survey, wait}
require act == wait or waited == 1
next there = there
next waited = act == wait
observe seen ~ bernoulli(0.5 * there)
observe size ~ normal(mean: there, sd: 1)
reward cost = 1 + (act == survey)
start there ~ bernoulli(0.5), waited = 0
minimize total cost, discount 0.5"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("source", ["std:fire", "std:mallard", "std:sow", GUARDED])
def test_it_passes_the_checker(source):
    env = mdpc.Model(source).env()
    check_env(env)
    observation, info = env.reset(seed=1)
    for _ in range(40):
        observation, *_, info = env.step(env.action_space.sample(info["action_mask"]))
        assert observation in env.observation_space
        assert "instead" not in info


def test_it_meets_the_luck_of_simulate():
    fire = mdpc.Model("std:fire")
    env = fire.env(params={"stay": 0.3})
    total = 0
    for run in range(5):
        observation, _ = env.reset(seed=None if run else 3)
        weight, ended = 1, False
        while not ended:
            observation, reward, ended, _, info = env.step(int(observation["years"] >= 8))
            total, weight = total + weight * reward, weight * info["discount"]
    trial = fire.simulate(params={"stay": 0.3}, policy="rotation", runs=5, seed=3)
    assert total / 5 == pytest.approx(trial.rewards["mean"][0], rel=1e-12)


def test_it_hides_the_unseen_and_masks_the_forbidden():
    env = mdpc.Model(GUARDED).env()
    observation, info = env.reset()
    assert set(observation) == {"waited", "seen", "size", "size:seen"}
    assert [info["state"], observation["seen"], observation["size:seen"]] == [{"waited": 0}, 2, 0]
    assert [list(env.action_masks()), env.allowed()] == [[False, True], {1: {"act": "wait"}}]
    with pytest.warns(mdpc.ModelWarning, match="forbidden"):
        _, reward, *_, info = env.step(0)
    assert [reward, info["instead"], env.step({"act": "survey"})[1]] == [-1, 1, -2]


def test_a_forbidden_decision_can_be_an_error_and_a_lost_run_is_one():
    env = mdpc.Model(GUARDED).env(forbidden="raise")
    env.reset()
    with pytest.raises(mdpc.ModelError, match="not allowed"):
        env.step(0)
    mdpc.shutdown()
    with pytest.raises(mdpc.ProcessError, match="reset"):
        env.step(1)
    env.reset()
    assert env.step(1)[1] == -1
