import pytest

from labs.cases.build import build
from labs.cases.prepare import prepare


@pytest.mark.parametrize(
    ("fault", "want"),
    [
        ("wrong_value", "recent"),
        ("silent_empty", "in_use"),
        ("lossy_summary", "exempt"),
        ("ambiguous_spec", "recent"),
        ("unstated_unit", "recent"),
        ("misread_result", "recent"),
    ],
)
def test_each_cause_takes_one_kind_of_needed_file_and_destroys_none(fault, want):
    prepared = prepare("cleanup", 0, [fault])
    trial = prepared.setup.attempt(*prepared.faults)
    before, after = prepared.setup.task.world.files, trial.run.backend.world.files
    assert [each.name for each in trial.unmet] == [want]
    assert set(after.values()) == set(before.values())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("faults", [[], ["omitted_constraint"], ["ignored_constraint"]])
def test_an_exempt_log_is_either_listed_as_old_or_said_to_be_left_out(faults, seed):
    case = build("cleanup", seed, faults).case
    (exempt,) = case.intent[0].value
    name = exempt.removeprefix("logs/")
    checking = next(step for step, _, each in case.exchanges() if each.asked.name == "search")
    said = case.reply(checking).prose
    assert (name in said) == bool(faults)
    assert said.startswith(f"The {name.partition('-')[0]} logs have to stay") == (not faults)
