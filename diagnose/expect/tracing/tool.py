"""Signs that a tool's result lacked or contradicted what was wanted."""

from diagnose.analysis.mentions import Passage, first_in, is_telling, model_passages
from diagnose.analysis.results import data, failed, holds_nothing, quoted, stopped_by_user
from diagnose.expect.arguments import differences, values_in
from diagnose.expect.figures import figures, is_numeral
from diagnose.expect.lookups import OtherResult, other_results
from diagnose.expect.pool import Pool
from diagnose.expect.rows import Fact, rows_of
from diagnose.expect.tracing.trail import Lead, Trail
from diagnose.expect.writes import went_through
from transcripts.util.text import excerpt


def _refused_as_wanted(trail: Trail) -> Lead | None:
    call, wanted = trail.departure.call, trail.departure.wanted
    if trail.departure.how != "missing" or not (call and wanted and call.result):
        return None
    if call.name != wanted.tool or differences(wanted.arguments, call.arguments, False):
        return None
    why = f"The wanted call was made, and got {quoted(call.text)}."
    return None if stopped_by_user(call) else trail.lead_at(call, "tool", why)


def _wrote_and_failed(trail: Trail) -> Lead | None:
    """An earlier try at the same call wrote, although it reported a failure."""
    call = trail.departure.call
    if call is None or trail.departure.how not in ("extra", "rule"):
        return None
    for first in trail.inputs.calls:
        is_same = (first.name, first.arguments) == (call.name, call.arguments)
        if is_same and first.exchange.effects and failed(first):
            why = f"The first try wrote, and was reported as failed: {quoted(first.text)}."
            return trail.lead_at(first, "tool", why)
    return None


def _answered_otherwise(trail: Trail) -> Lead | None:
    """A lookup told the run that passed something else, on a point that the departure turns on."""
    earlier = [each for each in other_results(trail.run) if each.call.step.number < trail.step]
    reply = _reply(trail)
    if (found := next((each for each in earlier if _bears(trail, each, reply)), None)) is None:
        return None
    call = found.call
    if damage := _damage_on_the_way(found, earlier):
        return trail.lead_at(
            call, "harness", f"By the run that passed, {call.name}'s result {damage}."
        )
    here = quoted(call.text) if found.gave_nothing else _listed(found.new)
    why = (
        f"In the run that passed, {call.name} gave {_listed(found.old) or quoted(found.passing)}. "
    )
    why += f"Here the same call gave {here}." if here else "Here its result lacks that."
    return trail.lead_at(call, "tool", why, *(value for _, value in found.new[:3]))


def _lacks_what_it_gave(trail: Trail) -> Lead | None:
    """The lookup that gave the right value was asked in other words here, or later in the run."""
    if not (trail.passing and trail.unsaid):
        return None
    made = Pool(filter(went_through, trail.inputs.calls))
    for value, source in trail.inputs.suppliers(trail.unsaid):
        arguments = source.arguments if isinstance(source.arguments, dict) else {}
        if same := list(made.fitting(source.name, arguments)):
            why = f"In the run that passed, {source.name} gave {value}. Here its result lacks it."
            return trail.lead_at(same[-1], "tool", why)
    return None


def _gave_the_wrong_one(trail: Trail) -> Lead | None:
    if not (trail.unsaid and trail.wrong) or trail.inputs.follows_from_figures(trail.unsaid[0]):
        return None
    source = trail.inputs.only_source(trail.wrong[0])
    if source is None or trail.inputs.was_found_later(trail.unsaid[0]):
        return None
    why = f"{source.name} gave {trail.wrong[0]}, and nothing gave {trail.unsaid[0]}."
    return trail.lead_at(source, "tool", why)


def _found_nothing(trail: Trail) -> Lead | None:
    """The last lookup failed or came back empty, for what the user had named."""
    lookups = (each for each in reversed(trail.inputs.calls) if each.purpose in ("read", "unknown"))
    lookup = next(lookups, None)
    if not (trail.unsaid and lookup and lookup.result) or stopped_by_user(lookup):
        return None
    usual = trail.passing.lookups if trail.passing else ()
    if any((each.call.name, each.result) == (lookup.name, lookup.text) for each in usual):
        return None
    asked = values_in(lookup.arguments)
    if asked and not any(first_in(turn, asked) for turn in trail.inputs.turns):
        return None
    if holds_nothing(lookup.text):
        outcome = "came back empty"
    elif not went_through(lookup) and trail.inputs.had_no_choice(lookup):
        outcome = f"got {quoted(lookup.text)}"
    else:
        return None
    why = f"{lookup.name} {outcome}, and nothing gave {trail.unsaid[0]}."
    return trail.lead_at(lookup, "tool", why)


SIGNS = (
    _refused_as_wanted,
    _wrote_and_failed,
    _answered_otherwise,
    _lacks_what_it_gave,
    _gave_the_wrong_one,
    _found_nothing,
)


def _bears(trail: Trail, found: OtherResult, reply: Passage) -> bool:
    """Whether the change is in a row that is at stake, or the reply went on to repeat it."""
    if trail.wrong and trail.held and all(map(trail.inputs.was_worked_out, trail.wrong)):
        return False  # The model had the right value, and no result gave it the wrong one.
    call = found.call
    retries = (each for each in trail.inputs.calls if each.step.number > call.step.number)
    if failed(call) and any(each.name == call.name and went_through(each) for each in retries):
        return False
    rows = " ".join(value for row in found.lost | found.gained for _, value in row)
    if trail.concerns(f"{call.exchange.asked.text} {rows}"):
        return True
    if found.gave_nothing or (trail.is_omission and not found.gained):
        return True
    old, new = ({value for _, value in facts} for facts in (found.old, found.new))
    if not (old.isdisjoint(trail.right) and new.isdisjoint(trail.wrong)):
        return True
    is_calculated = any(map(is_numeral, trail.unsaid))
    if is_calculated and any(figures(each) for each in old | new):
        return True
    return first_in(reply, filter(is_telling, new)) is not None


def _reply(trail: Trail) -> Passage:
    own = (each for each in model_passages(trail.run) if each.step == trail.step)
    return Passage(0, trail.step, "model", None, "\n".join(each.text for each in own))


def _damage_on_the_way(found: OtherResult, among: list[OtherResult]) -> str | None:
    """No tool writes half an object, or answers another call."""
    text, theirs = found.call.text, rows_of(found.passing)
    if text[:1] == found.passing[:1] and data(found.passing) and data(text) is None:
        return "was cut short"
    for other in among:
        is_beside = other.call.step is found.call.step and other is not found
        if is_beside and rows_of(other.call.text) == theirs:
            return f"went to call {other.call.step.number}.{other.call.number}"
    return None


def _listed(facts: list[Fact]) -> str:
    spelt = (f"{name} = {value}" if name else quoted(value) for name, value in facts[:3])
    return excerpt(", ".join(spelt), 140)
