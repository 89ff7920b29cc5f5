"""Unmodified agents, reached through the base URL alone."""

import re
import time

import pytest

from tests import loopback
from tests.frameworks import travel, travel_agents
from tests.proxying import proxying_in_a_thread

AGENTS = {
    "openai": travel_agents.on_openai,
    "anthropic": travel_agents.on_anthropic,
    "pydantic-ai": travel_agents.on_pydantic_ai,
    "langgraph": travel_agents.on_langgraph,
    "openai-agents": travel_agents.on_openai_agents,
}
RIGHT = "Take QX2 for $430."


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def streamed(request):
    return request.param


@pytest.fixture(params=AGENTS)
def run(request, streamed, tmp_path, monkeypatch):
    """Runs the agent under some faults, and gives its answer and the record."""

    def under(*faults):
        with (
            loopback.serving(travel.model) as upstream,
            proxying_in_a_thread(upstream.origin, *faults, record=tmp_path) as proxy,
        ):
            monkeypatch.setenv("OPENAI_BASE_URL", proxy.base_url("openai"))
            monkeypatch.setenv("ANTHROPIC_BASE_URL", proxy.base_url("anthropic"))
            answer = AGENTS[request.param](streamed)
        assert {bool(each.body.get("stream")) for each in upstream.received} == {streamed}
        (record,) = proxy.records
        return answer, record

    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "not-a-key")
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return under


def lost(record):
    """For each step, what was designed and not sent."""
    return [
        [m.text for m in record.request(step.designed).messages if m not in sent.messages]
        for step in record.steps
        for sent in [record.request(step.sent)]
    ]


def test_a_clean_run_succeeds_and_is_sent_as_designed(run):
    answer, record = run()
    assert answer == record.answer == RIGHT
    assert lost(record) == [[], [], []]
    ((_, _, search),) = record.exchanges()
    assert search.shown == search.returned


def test_a_truncation_loses_the_budget(run):
    answer, record = run("history_truncation:window=1,max_dropped=2,from_step=3")
    assert answer == record.answer == "Take QX1 for $612."
    assert lost(record) == [[], [], [travel.TURNS[0], "Noted."]]


def test_an_empty_result_hides_the_flights(run):
    answer, record = run("silent_empty:tool=search_flights")
    assert answer == record.answer == "There are no flights."
    ((step, _, search),) = record.exchanges()
    assert (step.number, search.returned.value, search.shown.value) == (2, travel.FLIGHTS[:2], [])
    assert lost(record) == [[], [], [search.returned.text]]


def test_the_clients_own_retry_survives_a_provider_error(run, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # The wait before the retry.
    answer, record = run("provider_error:call=2")
    assert answer == RIGHT
    assert [step.number for step in record.steps if "429" in (step.error or "")] == [2]


def test_a_cut_off_reply_is_one_that_the_framework_can_read(run):
    """Some pass the fragment on as the answer, and some notice the stop reason."""
    try:
        outcome, _ = run("cutoff_as_answer", "zero_usage")
    except Exception as error:
        outcome = str(error)
    assert re.search(r"^Take QX2 for$|length limit was reached|'max_output_tokens'", outcome)
