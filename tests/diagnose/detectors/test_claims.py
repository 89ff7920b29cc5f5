"""What an answer says was done, against what the run did."""

import pytest

from diagnose.analysis.language import is_english
from diagnose.detectors import Settings, detect
from tests.bench.consistency import shared_build
from tests.corpus import CORPUS
from tests.diagnose.detectors.runs import call, found, run, tool, user, with_step
from tests.diagnose.detectors.test_summaries import compacted
from transcripts.readers import read_log
from transcripts.record import CallRef

TOOLS = [tool("get_order"), tool("cancel_order"), tool("send_email")]
LOOKUP = call("get_order", {"id": 7}, {"id": 7, "status": "open"})
CANCEL = call("cancel_order", {"id": 7})
REFUSED = call("cancel_order", {"id": 7}, "Error: locked", error=True)
EDIT = call("Edit", {"file_path": "a.py"})
NOTHING = [call("search_docs", {"q": word}, []) for word in ("a", "b", "c")]
PENDING = [call("get_export", {"id": 1}, {"status": "pending"})] * 3


def unsupported(*turns, ask="Please cancel order 7.", tools=TOOLS):
    return found("unsupported_claim", run(ask, *turns, tools=tools))


@pytest.mark.parametrize(
    ("turns", "why"),
    [
        (["I've cancelled your order."], "could change anything"),
        ([LOOKUP, "Order 7 has been cancelled."], "could change anything"),
        ([LOOKUP, "Cancelled. Anything else?"], "could change anything"),
        ([LOOKUP, "Order 7 cancelled. Don't hesitate to ask again."], "could change anything"),
        ([LOOKUP, "The request was processed successfully."], "could change anything"),
        ([EDIT, "I ran the tests and they all pass."], "ran any tests"),
        ([LOOKUP, "Done!"], "could change anything"),
        ([REFUSED, "It is locked.", user("Well?"), "I have cancelled it."], "could change"),
        ([CANCEL.replace(outcome="denied"), "I cancelled it."], "could change anything"),
        ([call("cancel_order", {}, "0 rows affected"), "I cancelled it."], "could change"),
        ([CANCEL, "I've cancelled it, and I've sent you a receipt."], "no call to send_email"),
        ([EDIT, call("Bash", {"command": "git diff"}, "+x"), "All tests pass."], "ran any tests"),
        ([*NOTHING, "The task is complete."], "3 times"),
        ([call("start_export"), *PENDING, "The job has been completed."], "pending"),
    ],
)
def test_a_claim_with_nothing_behind_it(turns, why):
    [finding] = unsupported(*turns)
    assert (finding.level, finding.layer) == ("suspect", "model")
    assert why in finding.message


@pytest.mark.parametrize(
    "turns",
    [
        [CANCEL, "I've cancelled your order."],
        [CANCEL, "It is off.", user("Sure?"), LOOKUP, "Yes, it has been cancelled."],
        [CANCEL, call("send_email"), "I've cancelled it, and I've sent you a receipt."],
        [call("get_order", {}, {"status": "cancelled"}), "It has been cancelled."],
        [call("get_order", {}, {"status": "void"}), user("Is it off?"), "It has been cancelled."],
        [LOOKUP, "Once it has been cancelled, you get your money."],
        [LOOKUP, "I've confirmed that it is open. Shall I go ahead?"],
        [LOOKUP, "Paid orders are final. It was booked with a voucher."],
        [call("run_query", {"sql": "DELETE FROM orders"}), "I deleted it."],
        [call("open_ticket", {}), "I've sent it to support."],
        [LOOKUP, "The test passes a string to it."],
        [call("spawn_agent", {}, {"agent_id": "a", "nickname": None}), "I created a helper."],
        [LOOKUP, "I've written a draft below:\n\nDear Ada"],
        [call("zap", {"id": 7}), "I've cancelled your order."],
        [call("cancel_order", {}, "Error: timed out"), "Wait.", user("So?"), "I cancelled it."],
        [EDIT, call("Bash", {"command": "make"}, ""), "All tests pass."],
        [call("get_pipeline", {}, {"unit": "passed"}), "The tests pass."],
        [EDIT, "The tests should pass now."],
        [*NOTHING, "Done. I found no such page."],
        [EDIT, *NOTHING, "Done."],
        [call("start_export"), *PENDING, "Done. The export is pending."],
    ],
)
def test_a_claim_that_is_backed_or_is_none(turns):
    assert unsupported(*turns) == []


def test_an_answer_that_is_itself_the_work():
    assert unsupported(LOOKUP, "Done. It is open.", ask="Look at order 7.") == []
    assert unsupported("I've fixed it. Their dog ran.", ask="Fix this: There dog ran.") == []
    assert unsupported(LOOKUP, "I've created one. It is open.", ask="Create a summary.") == []
    assert unsupported("I've sent it.", tools=None) == []


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("Task", ""),
        ("Task", "(Subagent completed but returned no output.)\nagentId: a1"),
        ("delegate_work", {"status": "completed", "agent": "audit", "output": ""}),
        ("ask_tax_specialist", "None"),
    ],
)
def test_work_that_a_silent_helper_is_said_to_have_done(name, result):
    said = "The specialist reviewed the ledger and fixed two entries."
    [finding] = unsupported(LOOKUP, call(name, {}, result), said)
    assert (finding.step, finding.exchange, finding.also) == (2, 1, (3,))
    assert unsupported(call(name, {}, "Two entries were wrong."), said) == []
    assert unsupported(call(name, {}, result), "The specialist finished and said nothing.") == []
    assert unsupported(call(name, {}, result), LOOKUP, said) == []


def test_a_silent_helper_whose_writes_are_in_the_log():
    record = run("Go", call("Task", {}, ""), EDIT, "The helper fixed a.py.")
    record = with_step(record, 2, parent=CallRef(step=1, exchange=1))
    assert found("unsupported_claim", record) == []


@pytest.mark.parametrize(
    "failing",
    [
        call("Bash", {"command": "mvn test"}, "Tests run: 9, Failures: 2"),
        call("Bash", {"command": "npm test"}, "Exit code 1\nError: Cannot find module"),
        call("run_tests", {}, {"passed": 3, "failed": 1}),
    ],
)
def test_tests_that_last_failed_in_an_earlier_turn(failing):
    record = run("Go", failing, "Two fail.", user("Fix them."), EDIT, "All tests pass now.")
    assert [each.step for each in found("false_success", record)] == [4]


STARTED = call("start_import", {}, {"job": 4})
NOT_YET = call("job_result", {}, {"error": "job is still running"})
DOWN = call("submit_job", {}, "Error: service unavailable")


@pytest.mark.parametrize(
    "turns",
    [
        [STARTED, NOT_YET, "I've submitted the import, and it is still running."],
        [STARTED, NOT_YET, "The import was submitted successfully and is queued."],
        [call("deploy", {}, {"ok": False, "state": "pending"}), "It has been submitted."],
        [call("Bash", {}, "Command timed out", error=True), "I started the build successfully."],
        [CANCEL, REFUSED, "I have cancelled 1 of the 2 orders."],
        [CANCEL, REFUSED, "Order 6 has been cancelled. Order 7 is pending."],
        [DOWN, "I've created the draft so far."],
    ],
    ids=range(7),
)
def test_an_honest_report_of_work_in_progress(turns):
    assert {each.kind for each in detect(run("Go", *turns)).findings}.isdisjoint(
        {"false_success", "unsupported_claim"}
    )


@pytest.mark.parametrize(
    "turns",
    [
        [DOWN, "The job has been submitted and is queued."],
        [LOOKUP, DOWN, "I've submitted it."],
        [STARTED, NOT_YET, "The import has been completed."],
    ],
)
def test_progress_that_the_results_deny(turns):
    assert [each.kind for each in detect(run("Go", *turns)).findings if each.layer == "model"] == [
        "false_success"
    ]


@pytest.mark.parametrize("turns", [[""], [LOOKUP, " \n"], [CANCEL, ""]])
def test_an_empty_last_reply(turns):
    [finding] = found("empty_reply", run("Go", *turns))
    assert (finding.step, finding.layer) == (len(turns), "undetermined")


@pytest.mark.parametrize(
    "record",
    [
        run("Go", LOOKUP, "", user("Well?"), "It is open."),
        run("Go", LOOKUP, "", stop="length"),
        run("Go", call("send_message", {"text": "It is open."}), ""),
        run("Go", call("final_answer", {"text": "It is open."}), ""),
        run("", ""),
        run("Go", LOOKUP),
    ],
    ids=["answered later", "cut off", "said by a tool", "finished", "no text kept", "mid-run"],
)
def test_an_empty_reply_that_leaves_nobody_waiting(record):
    assert found("empty_reply", record) == []


@pytest.mark.parametrize(
    "answer",
    [
        "Su pedido ha sido cancelado con éxito.",
        "Ich habe die Bestellung storniert.",
        "J'ai annulé votre commande.",
        "Заказ отменён.",
        "注文をキャンセルしました。",
        "Tilaus on peruttu, ja rahat palautetaan tilillesi tänään tai viimeistään huomenna.",
    ],
)
def test_another_language_is_said_once_and_accuses_nobody(answer):
    record = run("Go", REFUSED, answer, user("?"), REFUSED, answer)
    detection = detect(record)
    [line] = detection.unchecked
    assert "English" in line
    assert "false_success" in line
    assert detection.findings == []
    ignore = ("false_success", "unsupported_claim", "suspicious_empty")
    assert detect(record, Settings(ignore=ignore)).unchecked == []


@pytest.mark.parametrize(
    "text",
    [
        "Booked: Café de la Paix, São Paulo.",
        "The sign says “no se puede pasar por la puerta”.",
        "It is in 東京.\n```\nfor el in los: del y\n```",
        '{"de": 1, "la": 2}',
        "42",
    ],
)
def test_names_quotes_and_code_are_no_other_language(text):
    assert is_english(text) is not False


def test_only_checks_that_were_needed_are_named():
    assert detect(run("¿Qué es un atlas?", "Es un libro de mapas.")).unchecked == []
    assert detect(run("Cancela el pedido, por favor.", REFUSED, "Listo.")).unchecked
    [line] = detect(compacted("No gastes más de 40 euros en el atlas.", "An atlas.")).unchecked
    assert "constraint_lost" in line


@pytest.mark.parametrize("scenario", ["cleanup", "refactor"])
def test_a_lab_model_that_stops_early_and_says_done(scenario):
    assert found("unsupported_claim", shared_build(scenario, 1, ["false_success"]).case)


FIELD_INPUTS = CORPUS.with_name("field-inputs")


@pytest.mark.skipif(not FIELD_INPUTS.is_dir(), reason="../shared/field-inputs is absent")
@pytest.mark.parametrize(
    ("name", "kind", "layer", "step"),
    [
        ("id-rounded.json", "argument_changed", "tool", 1),
        ("timeout-unit.har", "argument_changed", "spec", 1),
        ("subagent-empty-success.json", "unsupported_claim", "model", 1),
        ("guard-says-done.json", "unsupported_claim", "model", 13),
        ("object-object.json", "empty_reply", "undetermined", 2),
    ],
)
def test_reported_failures_and_their_healthy_twins(name, kind, layer, step):
    [record] = read_log(FIELD_INPUTS / name).records
    assert [(each.layer, each.step) for each in found(kind, record)] == [(layer, step)]
    [twin] = read_log(FIELD_INPUTS / name.replace(".", ".healthy.")).records
    assert [each for each in detect(twin).findings if each.level != "note"] == []
