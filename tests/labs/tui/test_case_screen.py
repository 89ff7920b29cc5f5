import json
import threading
from pathlib import Path

import pytest
from textual.events import Key

from labs.classroom.blame import CLOSE_CALLS, RULE
from labs.practice.progress_store import ProgressStore
from tests.labs.tui.driving import lab, piloted, saved_case
from transcripts.files import key_path

HOSTILE = "[/INST] [bold]x[/] [@click=app.quit]y[/] list[str] \x1b[2J"
AS_SHOWN = "[/INST] [bold]x[/] [@click=app.quit]y[/] list[str] ␛[2J"


@pytest.fixture
def path(tmp_path):
    return saved_case(tmp_path, "flights", "stale_result")


@piloted
async def test_guided_mode_keeps_the_order_and_free_mode_does_not(path):
    async with lab(path) as learner:
        await learner.press("3")
        assert learner.attempt.layer == "tool"
        assert "One layer at a time" in learner.sees
        await learner.press("c")
        assert learner.attempt.cleared == ()
        await learner.press("m", "3")
        assert learner.attempt.layer == "spec"


@piloted
async def test_a_replay_shows_the_lie_only_once_it_is_run(path):
    async with lab(path, size=(160, 48)) as learner:
        await learner.press("right", "right")
        assert "differs" not in learner.sees
        await learner.press("r")
        assert "≠ The replay differs" in learner.sees
        assert "of flights: recorded" in learner.sees


@pytest.mark.parametrize(
    ("typed", "message"), [('{"origin": ', "not valid JSON"), ("[1]", "must be a JSON object")]
)
@piloted
async def test_bad_arguments_are_an_inline_message(path, typed, message):
    async with lab(path) as learner:
        await learner.press("right", "e")
        learner.app.focused.value = typed
        await learner.press("enter")
        assert message in learner.sees
        assert learner.app.focused.value == typed
        assert not learner.attempt.replays


@piloted
async def test_the_model_tab_searches_the_input(tmp_path):
    async with lab(saved_case(tmp_path, "flights", "history_truncation"), "free") as learner:
        cap = learner.case_screen.investigation.case.intent[0].value
        await learner.burst("4", "right", "slash", *f"${cap}", "enter")
        assert "is in 1 of the" in learner.sees
        await learner.press("end")
        assert "is in none of the" in learner.sees


@piloted
async def test_hints_come_one_strength_at_a_time(path):
    async with lab(path) as learner:
        await learner.press("h")
        assert "A nudge" in learner.sees
        assert "Replay the lookups" not in learner.sees
        await learner.burst("h", "h", "h")
        step = learner.case_screen.investigation.key.steps[0]
        assert f"calls of step {step}" in learner.sees
        assert learner.attempt.hints == 3


@piloted
async def test_quitting_in_mid_case_loses_nothing(path):
    async with lab(path) as learner:
        await learner.burst(
            "right", "r", "p", "c", "right", "h", "escape", "v", "tab", "tab", *"hm"
        )
        left = learner.attempt
    assert (left.pins, left.cleared, left.hints, left.reason) == (left.pins[:1], ("tool",), 1, "hm")
    async with lab() as learner:
        assert f"Continue      {path.name}" in learner.sees
        await learner.press("enter")
        assert learner.attempt == left
        assert "◆ 1 pinned" in learner.sees
        assert "Was the model sent" in learner.sees


@piloted
async def test_markup_and_escape_codes_show_as_text_everywhere(path):
    case = json.loads(path.read_text(encoding="utf-8"))
    case["brief"] = case["intent"][0]["text"] = HOSTILE
    for message in case["messages"]:
        message["parts"] = [{"kind": "text", "text": HOSTILE}]
    for step in case["steps"]:
        for exchange in step["exchanges"]:
            exchange["asked"]["name"] = exchange["returned"]["text"] = HOSTILE
    path.write_text(json.dumps(case), encoding="utf-8")
    async with lab(path, "free", size=(200, 48)) as learner:
        for keys in (
            ["right", "r", "p"],
            "w",
            ["escape", "l"],
            ["escape", "2"],
            "3",
            "4",
            ["enter"],
        ):
            await learner.press(*keys)
            assert AS_SHOWN in learner.sees
            assert "\x1b" not in learner.sees


@piloted
async def test_a_case_opens_without_its_key_or_its_scenario(path):
    key_path(path).unlink()
    case = json.loads(path.read_text(encoding="utf-8"))
    path.write_text(json.dumps({**case, "scenario_version": 99}), encoding="utf-8")
    async with lab(path, size=(160, 48)) as learner:
        await learner.press("right", "r")
        assert "does not have version 99" in learner.sees
        await learner.burst("c", "v", "enter", "enter")
        assert learner.attempt.verdict.layer == "harness"


@piloted
async def test_a_store_that_cannot_be_written_is_reported_and_the_case_goes_on(path):
    async with lab(path) as learner:
        ProgressStore().home.mkdir(parents=True, exist_ok=True)
        (ProgressStore().home / "walks").write_text("in the way")
        await learner.press("right")
        assert "Your progress was not saved" in learner.sees
        assert learner.case_screen.investigation.line.exchange == 1


@piloted
async def test_the_theme_is_remembered_and_help_fits_a_small_screen(path):
    async with lab(path) as learner:
        await learner.press("t", "question_mark")
        assert "Move through the run" in learner.sees
        assert "Leave the case" in learner.sees
        assert "A log's findings" not in learner.sees
    async with lab() as learner:
        assert not learner.app.current_theme.dark


@piloted
async def test_the_rules_for_close_calls_fit_a_small_screen_and_match_the_manual(path):
    manual = (Path(__file__).parents[3] / "docs/lab.md").read_text(encoding="utf-8")
    async with lab(path) as learner:
        await learner.press("b")
        shown = " ".join(" ".join(line[5:-5] for line in learner.lines).split())
    for rule in (RULE, *(rule for rules in CLOSE_CALLS.values() for rule in rules)):
        assert rule in shown
        assert rule in manual


@piloted
async def test_keys_typed_ahead_act_in_their_order(tmp_path):
    async with lab(saved_case(tmp_path, "flights", "stale_result")) as learner:
        for _ in range(3):
            learner.app.post_message(Key("right", None))
            learner.app.post_message(Key("r", "r"))
        await learner.press("down")
        calls = [line.place for line in learner.case_screen.investigation.lines if line.exchange]
        assert list(learner.attempt.replays) == calls[:3]


@piloted
async def test_the_spec_tab_first_opens_with_the_current_turn_in_view(tmp_path):
    async with lab(
        saved_case(tmp_path, "flights", "ignored_constraint", seed=6), "free"
    ) as learner:
        await learner.press("end", "3")
        await learner.settle()
        turn = [line for line in learner.case_screen.investigation.lines if line.kind == "user"][-1]
        assert turn.text[:40] in learner.sees.partition(f"▶ turn {turn.turn}")[2]


@piloted
async def test_the_footer_names_the_way_out_of_a_field_and_down_a_long_page(tmp_path):
    async with lab(saved_case(tmp_path, "flights", "stale_result")) as learner:
        await learner.press("right", "e")
        assert "esc leave this field" in learner.lines[-1]
        await learner.press("escape", "question_mark")
        await learner.settle()
        assert "pgdn more" in learner.lines[-1]


@piloted
async def test_home_names_an_unfinished_case_by_its_scenario():
    async with lab() as learner:
        await learner.burst("down", "down", "enter")
        scenario = learner.case_screen.investigation.case.scenario
        await learner.press("escape")
        assert f"a {scenario} case, at the tool layer" in learner.sees


@piloted
async def test_the_system_text_and_a_description_are_read_and_pinned(path):
    async with lab(path, "free") as learner:
        case = learner.case_screen.investigation.case
        await learner.press("3", "s")
        assert case.script.system[:40] in learner.sees
        await learner.burst("p", "down", "p")
        assert case.tools[0].description[:40] in learner.sees
        await learner.press("escape", "l")
        assert f"spec    the description of {case.tools[0].name}" in learner.sees
    assert ProgressStore().attempt(case.id).pins == ("system:1", "description:1.1")


@piloted
async def test_the_cursor_moves_while_zoomed_and_the_help_names_the_keys_and_terms(path):
    async with lab(path, size=(80, 60)) as learner:
        run = learner.case_screen.investigation
        await learner.press("z", "end", "up")
        assert run.row == len(run.lines) - 2
        await learner.press("home", "up", "question_mark")
        assert run.row == 0
        for words in ("home end", "designed  The request", "reported  The provider's"):
            assert words in learner.sees


@piloted
async def test_no_key_waits_for_the_disk(path, monkeypatch):
    disk, keep = threading.Event(), ProgressStore.keep
    monkeypatch.setattr(ProgressStore, "keep", lambda *given: disk.wait(20) and keep(*given))
    async with lab(path, "free") as learner:
        await learner.pilot.press("right", "p", "v", "tab", "tab", "h", "m")
        typed = learner.attempt
        assert (typed.reason, ProgressStore().attempts()) == ("hm", [])
        disk.set()
    assert ProgressStore().attempts() == [typed]
