import json
from functools import cache

import pytest

from diagnose import diagnose
from labs.cases.replay_env import replay_env_for
from tests.bench.consistency import shared_build
from tests.transcripts.samples import one_step, said
from transcripts import Case, InputError


@cache
def case_text(scenario):
    return shared_build(scenario, 0, ["ambiguous_spec"]).case.model_dump_json()


def edited(scenario, path, value):
    data = place = json.loads(case_text(scenario))
    *parents, last = [int(key) if key.isdigit() else key for key in path.split(".")]
    for key in parents:
        place = place[key]
    place[last] = value
    return Case.from_data(data, "case.json")


@pytest.mark.parametrize(
    ("scenario", "path", "value", "message"),
    [
        ("flights", "scenario", "trains", "can be read but not rerun"),
        ("flights", "scenario_version", 99, "can be read but not rerun"),
        ("flights", "intent.0.name", "speed", "no goal called 'speed'"),
        ("flights", "intent.0.value", None, "damaged"),
        ("flights", "world.flights", {"QX1": 3}, "world is damaged: flights.QX1"),
        ("flights", "world.travellers", {}, "damaged"),
        ("flights", "clock", "9999-12-31T23:59:59Z", "damaged"),
        ("mailer", "world.invoices", {}, "damaged"),
        ("helpdesk", "world.accounts", {}, "damaged"),
    ],
)
def test_a_case_that_cannot_be_rerun_opens_and_says_why(scenario, path, value, message):
    case = edited(scenario, path, value)
    with pytest.raises(InputError, match=message):
        replay_env_for(case)


def test_damage_in_the_middle_is_refused_when_it_is_reached():
    data = json.loads(case_text("flights"))
    first, *_, last = (each for step in data["steps"] for each in step["exchanges"])
    first["effects"].append({"table": "flights", "key": "QX1", "row": 3})
    last["effects"].append({"table": "flights", "key": "QX1"})
    case = Case.from_data(data, "case.json")
    bench = replay_env_for(case)
    with pytest.raises(InputError, match="damaged"):
        diagnose(case, bench)


@pytest.mark.parametrize("tokens", [-1, 10**400], ids=["negative", "vast"])
def test_an_impossible_token_count_is_refused(tokens):
    with pytest.raises(InputError, match=r"steps\.0\.usage\.input"):
        edited("flights", "steps.0.usage.input", tokens)


def test_a_plain_record_has_no_experiments():
    with pytest.raises(InputError, match="is not a finished lab case"):
        replay_env_for(one_step([said("hi")], [0], [0]))
