"""Tables in and out, errors, and the life of the process."""

import os
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest

import mdpc
from mdpc import _process

PEST = """param spread = 0.4 within 0..1
param price = 2
state pests in 0..3
action spray in bool
random grows ~ bernoulli(spread)
next pests = if spray then 0 else min(pests + grows, 3)
reward cost = pests + price * spray
reward sprays = spray
minimize total cost, discount 0.8
start pests = 0
"""
COUNTS = pd.DataFrame({"pests": [0, 0, 1, 1, 2, None], "spray": False})


@pytest.fixture(scope="module")
def pest():
    return mdpc.Model(text=PEST)


def test_a_policy_has_categories_booleans_and_gaps():
    model = mdpc.Model("""state s in {lōw, high, gone}\naction a in bool\nnext s = gone
        stop when s == gone\nreward r = a\nterminal r = 0\nmaximize total r""")
    policy = model.solve().policy
    assert list(policy.s.cat.categories) == ["lōw", "high", "gone"]
    assert list(policy.a) == [True, True, pd.NA]
    assert [policy.tied.dtype, policy.value.dtype] == [bool, float]


def test_a_large_table_comes_whole():
    model = mdpc.Model("state s in 1..70000\nnext s = s\nreward r = s\nmaximize total r, horizon 1")
    policy = model.solve().policy
    assert list(policy.s) == list(policy.value) == list(range(1, 70001))


def test_data_frames_stand_for_tables(pest):
    fitted = pest.fit(COUNTS, "spread")
    assert fitted.estimates.value[0] == pytest.approx(0.5, abs=1e-4)
    value = pest.solve(params={"spread": np.float64(fitted.estimates.value[0])}).value
    assert pest.solve(params=fitted).value == value
    assert list(pest.solve(at=pd.DataFrame({"pests": [0, 3]})).at.spray) == [False, True]
    assert pest.sweep(scenarios=pd.DataFrame({"price": [0.0]})).scenarios.value[0] < 1e-6
    text = """set kind from "t.csv"\nparam rate[kind] from "t.csv"\nstate s in kind\nnext s = s
        reward r = rate[s]\nstart s = b\nmaximize total r, horizon 2"""
    rates = pd.DataFrame({"kind": ["a", "b"], "rate": [1, 1 / 3]}).set_index("kind")
    assert mdpc.Model(text, tables={"t.csv": rates}).solve().value == 2 / 3


def test_the_other_tasks(pest, tmp_path):
    value = pest.solve(save=tmp_path / "pest.solution").value
    assert pest.solve(load=tmp_path / "pest.solution").value == value
    assert pest.check().states == 4
    assert pest.trade_off("sprays", "less").points.cost.min() == pytest.approx(value)
    assert pest.evaluate(steps=1).distribution.probability.sum() == pytest.approx(3)
    assert len(pest.simulate(runs=2, steps=70).paths) == 2 * 71
    assert list(pest.explain({"pests": 3}).choices.loss > 0) == [True, False]
    assert pest.rules().rules.when[0].startswith("pests")
    assert len(pest.sweep({"price": np.arange(1, 10)}, at={"pests": 1}).switches) == 1
    found = pest.search(effort=0.01, runs=20)
    assert pest.evaluate(policy=found).rewards["mean"][0] == pytest.approx(value, rel=1e-5)
    assert list(found.policy.spray) == list(pest.solve().policy.spray)
    assert pest.report(tmp_path / "pest.html", extra_time=0).value == value
    pest.export(tmp_path / "pest.npz")
    mdpc.import_model(tmp_path / "pest.npz", tmp_path / "again.mdp")
    assert len(mdpc.Model(tmp_path / "again.mdp").solve().policy) == 4
    unsure = PEST.replace("param spread = 0.4 within 0..1", "unknown spread ~ choice({0.1, 0.9})")
    assert list(mdpc.Model(f"{unsure}learning passive").voi(runs=20).partial.name) == ["spread"]


def test_a_chart_shows_in_a_notebook(pest):
    chart = pest.solve().plot()
    assert chart._repr_svg_().startswith("<svg")
    assert chart._repr_png_().startswith(b"\x89PNG")


def test_an_error_has_its_code_frame():
    with pytest.raises(mdpc.ModelError, match=r"> 2 \| next s = z\n> +\| +\^") as caught:
        mdpc.Model("state s in 0..1\nnext s = z")
    assert list(caught.value.diagnostics.line) == [2]


def test_messages_name_the_keywords(pest):
    with pytest.raises(mdpc.ModelError, match=r"`time_limt`\. Did you mean `time_limit`"):
        pest.solve(time_limt=1)
    with pytest.warns(mdpc.ModelWarning, match="unused"):
        mdpc.Model(f"{PEST}param idle = 1").check()


def test_work_that_stops_short_raises_with_what_it_has(pest):
    with pytest.raises(mdpc.NotConverged, match="time limit") as caught:
        pest.sweep(vary="price=1..5000 by 1", time_limit=0.5)
    assert not caught.value.result.converged
    assert len(caught.value.result.scenarios) == 5000


def once_progress_shows(monkeypatch, act):
    done = threading.Event()

    def show(_, text):
        if text and not done.is_set():
            done.set()
            act()

    monkeypatch.setattr(_process.Progress, "show", show)


def test_an_interrupt_stops_the_work_and_not_the_process(pest, monkeypatch):
    before = _process.process()
    once_progress_shows(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(mdpc.Interrupted) as caught:
        pest.simulate(runs=10**6, threads=1)
    assert 0 < caught.value.result.runs < 10**6
    assert pest.solve().converged
    assert _process.process() is before


def test_a_process_that_dies_is_started_again(pest, monkeypatch):
    kept = pickle.dumps(pest.solve())
    once_progress_shows(monkeypatch, _process.process().child.kill)
    with pytest.raises(mdpc.ProcessError, match="next call starts another"):
        pest.simulate(runs=10**6, threads=1)
    assert len(pickle.loads(kept).policy) == 4


def test_a_table_is_not_made_from_a_model_that_has_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pest.mdp").write_text(PEST)
    solution = mdpc.Model("pest.mdp").solve()
    (tmp_path / "pest.mdp").write_text(PEST.replace("0.4", "0.5"))
    mdpc.shutdown()
    with pytest.raises(mdpc.ModelError, match="has changed"):
        solution.to_frame()


def test_it_says_how_to_get_node(monkeypatch):
    monkeypatch.setenv("MDPC_NODE", os.devnull)
    with pytest.raises(mdpc.ProcessError, match="https://nodejs"):
        _process.command()


def test_a_viability_study_has_its_time_to_a_stop():
    text = """state alive in bool
        next alive ~ bernoulli(0.9)
        stop when not alive
        reward years = 1
        maximize total years
        start alive = true"""
    found = mdpc.Model(text).evaluate()
    assert found.viability.time_to_stop[0] == pytest.approx(10)
    assert found.viability.hazard[0] == pytest.approx(0.1)
    assert found.quasi_stationary_shares.share.max() == pytest.approx(1)


def test_columns_that_are_passed_on_keep_their_types():
    text = """state age in 1..3
        action fate in {keep, cull}
        next age = if fate == cull then 1 else min(age + 1, 3)
        reward profit = 5 - age
        maximize total profit, discount 0.5"""
    given = {"age": [1, 2], "kg": [61.5, None], "shorn": [True, False], "tag": ["12.1", "12.10"]}
    herd = pd.DataFrame(given)
    listed = mdpc.Model(text).rank(herd).ranking.sort_values("age", ignore_index=True)
    pd.testing.assert_frame_equal(listed[["kg", "shorn"]], herd[["kg", "shorn"]])
    assert list(listed.tag) == given["tag"]
