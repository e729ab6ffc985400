"""The tutorial runs, and gives the command's numbers."""

import json
import re
import subprocess
from importlib import resources

import pytest

import mdpc
from mdpc._process import command


@pytest.fixture(scope="module")
def made():
    names = {}
    text = (resources.files("mdpc") / "tutorial.md").read_text()
    with pytest.warns(mdpc.ModelWarning, match="outside-set"):
        for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(block, names)
    return names


@pytest.fixture
def run(tmp_path):
    def run(line, *more):
        words = [*command(), *line.split(), *map(str, more), "--json"]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, check=True)
        return json.loads(done.stdout)

    return run


def test_fire(made, run):
    assert made["burning"].value == run("solve std:fire --set stay=0.4")["value"]
    line = "simulate std:fire --set stay=0.4 --policy optimal --policy rotation --runs 500"
    means = [own["rewards"]["extant"]["mean"] for own in run(line)["policies"]]
    assert list(made["trial"].rewards["mean"][:2]) == means


def test_mallard(made, run):
    solved = run("solve std:mallard --time year --data", mdpc.example("simulated-survey.csv"))
    assert list(made["season"].choices.loss) == [own["loss"] for own in solved["at"][0]["choices"]]
    assert list(made["season"].at.regulation) == ["restrictive"]
    assert made["weights"].beliefs.weight[0] == solved["beliefs"]["mortality"]["additive"]


def test_sows(made, run):
    records = "--by Sow --time Cycle --column parity=Cycle --column litter=Liveborn"
    data = ["--data", mdpc.example("simulated-herd.csv")]
    line = f"fit std:herd-records {records} --column reared=Weaned --out herd.csv --estimate"
    run(line, ",".join(made["traits"]), *data)
    line = f"rank std:sow-herd --params herd.csv {records} --column stage=Status --last"
    last = "Event date >= 2024-06-09 and Status in {Weaned, Returned}"
    ranking = run(line, last, *data)["ranking"]
    assert list(made["cull"].ranking.Sow) == [int(own["name"]) for own in ranking]
    assert list(made["cull"].ranking.retention) == [own["retention"] for own in ranking]
