from datetime import UTC, datetime, timedelta

from labs.cases.build import build
from labs.practice.attempt import Closing, Verdict
from labs.practice.incidents import open_incident
from labs.practice.next_case import start_attempt
from labs.practice.progress_store import ProgressStore
from labs.scenarios import known_scenarios
from tests.labs.tui.driving import lab, piloted


def reads(learner):
    return " ".join(learner.sees.split())


@piloted
async def test_a_chosen_scenario_and_an_incident_open():
    async with lab() as learner:
        await learner.click("Choose a case")
        await learner.burst("down", "right", "down", "enter")
        case = learner.case_screen.investigation.case
        assert (case.level, case.scenario) == (2, next(iter(known_scenarios())))
        await learner.press("escape")
        await learner.click("Incidents")
        assert "a customer had rung" in reads(learner)
        assert "idempotency" not in learner.sees
        await learner.press("enter")
        assert learner.attempt.incident == "second-letter"


@piloted
async def test_a_fault_missed_yesterday_is_announced_and_reviewed():
    store, yesterday = ProgressStore(), datetime.now(UTC) - timedelta(days=1)
    missed = start_attempt(store, build("mailer", 1, ["lost_write"]), "free", scored=True).attempt
    closing = Closing(at=yesterday, pins=(), checked=())
    store.keep(missed.replace(verdict=Verdict(layer="model", step=2), closing=closing))
    async with lab(size=(80, 50)) as learner:
        await learner.app.workers.wait_for_complete()
        await learner.settle()
        assert "1 missed fault due" in learner.sees
        await learner.click("Progress")
        assert "✗ lost_write missed 0 of 1 right" in reads(learner)
        await learner.press("r")
        assert learner.case_screen.investigation.key.faults == ("lost_write",)


@piloted
async def test_the_incidents_open_on_the_whole_story_of_the_first_that_is_not_closed():
    done = open_incident(ProgressStore(), "second-letter")
    done.update(done.attempt.replace(verdict=Verdict(layer="tool", step=1)))
    async with lab() as learner:
        await learner.click("Incidents")
        assert "wants the model replaced" in reads(learner)
