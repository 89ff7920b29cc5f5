import re
from datetime import date

import pytest

from faults.simulated.phrases import in_words
from labs.cases.build import build
from labs.cases.levels import LONG, scenario_at
from labs.cases.prepare import draw
from labs.scenarios import known_scenarios
from labs.scenarios.dice import Dice
from labs.scenarios.errands import AFTER_TURN, ERRANDS


@pytest.mark.parametrize(
    ("items", "words"), [("", ""), ("a", "a"), ("ab", "a and b"), ("abc", "a, b and c")]
)
def test_a_list_ends_in_and(items, words):
    assert in_words(items) == words


def test_surnames_are_distinct_and_fit_to_name_a_firm():
    dice = Dice("surnames")
    names = [dice.surname() for _ in range(600)]
    assert len(set(names)) == len(names)
    assert not [name for name in names if re.fullmatch("Mc[a-z]+|Colon|Gross", name)]
    assert any(name.startswith("Mc") for name in names)


@pytest.mark.parametrize("seed", range(5))
def test_errands_fall_on_working_days_and_no_two_are_worded_alike(seed):
    errands = draw(scenario_at("flights", LONG), seed).script.turns[AFTER_TURN:][:ERRANDS]
    days = re.findall(r"\d{4}-\d\d-\d\d", " ".join(errands))
    assert {date.fromisoformat(day).isoweekday() for day in days} <= {1, 2, 3, 4, 5}
    assert len({re.sub(r"(?<= )[A-Z\d][\w-]+", "", each) for each in errands}) == ERRANDS


@pytest.mark.parametrize("seed", range(10))
def test_no_two_papers_share_a_title(seed):
    titles = [each.title for each in draw(known_scenarios()["papers"], seed).world.papers.values()]
    assert len(set(titles)) == len(titles)


@pytest.mark.parametrize("seed", range(3))
def test_no_two_reviews_on_a_shortlist_open_alike(seed):
    exchanges = [each for *_, each in build("shopping", seed).case.exchanges()]
    read = " ".join(each.returned.text for each in exchanges if each.asked.name == "read_reviews")
    openings = re.findall(r'"text": "([^.]+)', read)
    assert len(set(openings)) == len(openings) == 18


def test_an_aside_that_an_earlier_release_wrote_is_still_heard():
    read = known_scenarios()["mailer"].phrases.read
    said = "Sorry, one second, Ana is calling me. Right, I'm back."
    assert list(read(said)) == [("aside", {"colleague": "Ana"})]
