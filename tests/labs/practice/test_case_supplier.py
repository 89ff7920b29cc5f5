"""A learner's experiments: the right guess cures a case, a wrong one does not, and none leaks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labs.practice.case_supplier import supplier_for
from labs.practice.experimenting import ComparisonRun
from labs.practice.outline import outline
from labs.practice.proposal import Proposal
from labs.practice.wordings import nearest, rewording
from tests.bench.consistency import shared_build
from transcripts.errors import InputError


def built(fault):
    return shared_build("flights", 1, [fault])


def proposal_on(case, key, kind=None, step=None, layer="model"):
    line = next(each for each in outline(case) if each.step == (step or 1))
    proposal = Proposal.at(case, line, layer, None, supplier_for(case, key))
    proposal.kind = kind or proposal.kind
    return proposal


def run(proposal, runs=1):
    job = ComparisonRun(proposal.supplier, proposal.experiments(), runs)
    job.run()
    assert job.comparison.stopped is None
    return job


def outcomes(proposal):
    return [arm.outcomes[0] for arm in run(proposal).comparison.arms]


def message_with(case, words):
    return next(at for at, each in enumerate(case.messages) if words in each.prose)


@pytest.mark.parametrize("fault", ["history_truncation", "lossy_summary", "memory_miss"])
@pytest.mark.parametrize("has_key", [True, False])
def test_only_the_message_that_was_needed_helps(fault, has_key):
    case, key = built(fault).case, built(fault).key
    proposal = proposal_on(case, key if has_key else None, "put back", key.steps[-1])
    proposal.choose("put back", message_with(case, case.script.answers["cap"]))
    assert outcomes(proposal) == [True, False]
    proposal.choose("put back", message_with(case, case.script.turns[0]))
    assert outcomes(proposal) == [False, False]
    assert ("take-home" in proposal.supplier.note) != has_key


@pytest.mark.parametrize("fault", ["wrong_value", "misread_result", "omitted_constraint"])
def test_a_wrong_guess_at_the_harness_cures_nothing(fault):
    assert outcomes(proposal_on(built(fault).case, built(fault).key, "restore")) == [False, False]


def test_dropping_the_limit_breaks_a_sound_run():
    sound = shared_build("flights", 1)
    at = message_with(sound.case, sound.case.script.answers["cap"])
    step = next(line.step for line in outline(sound.case) if line.message == at)
    proposal = proposal_on(sound.case, sound.key, "drop", step)
    proposal.choose("drop", at)
    assert outcomes(proposal) == [False, True]


def test_taking_a_conflict_out_of_the_system_text_cures_it():
    case, key = built("conflicting_instructions").case, built("conflicting_instructions").key
    proposal = proposal_on(case, key, "reword", key.steps[-1])
    proposal.choose("reword", 0)
    with pytest.raises(InputError, match="Edit the words"):
        proposal.experiments()
    policy = key.recipe.faults[0].options["policy"]
    proposal.texts["reword"] = proposal.texts["reword"].replace(f" {policy}", "")
    assert (proposal.unread, proposal.cut, outcomes(proposal)) == (None, 1, [True, False])


def test_words_that_the_model_would_pass_over_are_not_sent_unnoticed():
    case, key = built("omitted_constraint").case, built("omitted_constraint").key
    proposal = proposal_on(case, key, "intent", key.steps[-1])
    proposal.texts["intent"] = own = case.intent[0].text
    assert proposal.unread == own
    proposal.texts["intent"] = nearest(proposal.supplier.phrases, own)[0]
    assert (proposal.unread, outcomes(proposal)) == (None, [True, False, False])
    proposal.texts["intent"] = "My limit is ${cap} all in."
    with pytest.raises(InputError, match="Fill in"):
        proposal.experiments()


TEXTS = st.lists(st.sampled_from(["One.", "Two, too!", "A\nlist", "Why?"]), max_size=4).map(
    " ".join
)


@given(TEXTS.filter(bool), TEXTS)
def test_a_rewording_makes_exactly_the_edit(before, after):
    repair = rewording(before, after)
    assert repair.old.strip()
    assert before.replace(repair.old, repair.new) == after


def test_at_level_4_the_form_is_the_same_whether_or_not_a_request_differs():
    case, key = built("history_truncation").case.replace(level=4), built("history_truncation").key
    sound = case.replace(steps=tuple(each.replace(sent=each.designed) for each in case.steps))
    one, other = (
        proposal_on(each, key, step=key.steps[-1], layer="harness") for each in (case, sound)
    )
    assert (one.offered, one.kind, one.texts) == (other.offered, other.kind, other.texts)
    assert one.messages["put back"] == other.messages["put back"]


def test_no_experiment_shows_requests_that_were_not_logged():
    case, key = built("history_truncation").case, built("history_truncation").key
    steps = tuple(each.replace(sent=None) for each in case.steps)
    case = case.replace(missing=("requests",), steps=steps)
    proposal = proposal_on(case, key, "none")
    assert set(proposal.offered) == {"reword", "none"}
    ((trial,),) = run(proposal).trials.values()
    assert not trial.passed
    assert not any(each.sent for each in trial.record.steps)
    assert supplier_for(case, None).refusal()


@pytest.mark.parametrize("gap", ["tool", "user"])
def test_with_no_tools_or_no_user_only_a_reply_is_compared(gap):
    case, key = built("wrong_value").case.replace(missing=(gap,)), built("wrong_value").key
    job = run(proposal_on(case, key, "none", key.steps[0]))
    ((trial,),) = job.trials.values()
    assert (job.comparison.measure, trial.passed) == ("changed", False)
    assert (len(trial.record.steps), trial.record.steps[-1].exchanges) == (key.steps[0], ())


def test_an_experiment_reports_each_run_and_stops_when_asked():
    proposal = proposal_on(built("memory_miss").case, built("memory_miss").key, "restore")
    job, seen = ComparisonRun(proposal.supplier, proposal.experiments(), 40), []

    def progressed():
        seen.append(job.comparison.runs)
        if len(seen) == 3:
            job.stop()

    job.run(progressed)
    assert (seen, job.comparison.stopped) == ([1, 2, 3], "you called it off")


def test_a_right_repair_that_comes_too_late_is_no_all_clear():
    case, key = built("memory_miss").case, built("memory_miss").key
    done = run(proposal_on(case, key, "restore", len(case.steps))).comparison
    assert done.arms[0].score == "0 of 1"
    assert "could not undo it" in done.caveats[0]
