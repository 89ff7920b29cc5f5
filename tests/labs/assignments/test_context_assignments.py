"""The four assignments on context: each plausible mistake is caught, and named."""

from dataclasses import replace
from itertools import product

import pytest

from diagnose import diagnose
from labs.assignments import check_folder
from labs.assignments.catalogue.semantic_cache.desk import TOPICS, WORDINGS, Question, similarity
from labs.cases.replay_env import replay_env_for
from tests.labs.assignments.attempts import edited, written
from transcripts import load

PINNED = 'if author in ("developer", "user"):'
FIRST_TURNS = 'if author == "developer" or (author == "user" and not 6 < group[0]["id"] < turn):'
NEWEST = 'max(editions, key=lambda each: each["published"])'
FILLING = "[*documents, *reversed(earlier)]"
CONTEXT_POLICY = {
    "ignores the budget": ({"size(group) <= room": "True"}, "keeps_the_goal", "the budget is"),
    "sends nothing": ({"sorted(chosen,": "sorted([],"}, "keeps_the_goal", "was not sent"),
    "pins only the first turns": (
        {PINNED: FIRST_TURNS, FILLING: "documents"},
        "keeps_the_limit",
        "was not sent the user's words",
    ),
    "drops this turn's results": (
        {"elif is_current:\n            chosen += group": "elif is_current:\n            pass"},
        "uses_the_room",
        "all of this turn's results",
    ),
    "splits exchanges": (
        {'if message["role"] == "tool":': "if False:"},
        "keeps_the_goal",
        "half an exchange",
    ),
    "takes documents for the user's words": (
        {PINNED: 'if group[0]["role"] in ("system", "user"):'},
        "best_document_first",
        "the budget is",
    ),
    "takes the last document for the best": (
        {FILLING: "reversed([*earlier, *documents])"},
        "best_document_first",
        "matched best",
    ),
    "keeps the first edition": ({NEWEST: "editions[0]"}, "freshness", "which the edition of"),
    "keeps the last edition": ({NEWEST: "editions[-1]"}, "freshness", "which the edition of"),
    "trusts any system message": (
        {" and not is_posing(each)": ""},
        "authority",
        "a tool's words as an instruction",
    ),
    "fills from the oldest": (
        {"*reversed(earlier)": "*earlier"},
        "keeps_the_goal",
        "not the newer",
    ),
    "drops the greeting": (
        {"sorted(chosen,": "sorted([x for x in chosen if x['id'] != 1 or turn == 1],"},
        "keeps_the_goal",
        "must always be sent",
    ),
    "wastes the room": ({FILLING: "documents"}, "uses_the_room", "call find_account again"),
}

OFFLOADING = {
    "counts pages from 0": (
        {"pages[page - 1]": "pages[page % len(pages)]"},
        "large_results",
        "counted from 1",
    ),
    "stores what just fits": ({"len(text) <= limit": "len(text) < limit"}, "small_results", "fits"),
    "stores errors": ({'result.get("is_error")': "False"}, "long_errors", "should keep its end"),
    "keeps an error's start": ({"text[-limit:]": "text[:limit]"}, "long_errors", "keep its end"),
    "adds an empty page": ({"len(text), limit)": "len(text) + 1, limit)"}, "page_edges", "says 4"),
    "forgets escaping": ({"len(text) <= self.limit": "True"}, "pointer_fits", "harness cuts"),
    "names by call id": (
        {'f"result-{len(self.pages) + 1}"': 'result["call_id"]'},
        "reused_call_ids",
        "so one is lost",
    ),
    "serves page 0": ({"1 <= page <= len": "page <= len"}, "missing_pages", "no such page"),
    "crashes on an unknown id": ({"id not in self.pages": "False"}, "missing_pages", "KeyError"),
}

LAYOUT = "[*self.opening, *kept, note]"
CACHED_PREFIX = {
    "status before the history": (
        {LAYOUT: "[*self.opening, note, *kept]"},
        "changing_status",
        "message 3 has",
    ),
    "no status": ({LAYOUT: "[*self.opening, *kept]"}, "changing_status", "lacks the current"),
    "no history": ({LAYOUT: "[*self.opening, note]"}, "changing_status", "has lost"),
    "unsorted tools": (
        {'sorted(tools, key=lambda tool: tool["name"])': "tools"},
        "tool_order",
        "the tools are in another order",
    ),
    "unsorted keys": ({", sort_keys=True": ""}, "key_order", "the keys in the schema"),
    "profile in the shared text": (
        {'"content": system}': '"content": system + profile}'},
        "second_user",
        "message 1 has",
    ),
    "cuts at every turn": (
        {"len(without_work_before(self.cut, history))": "len(history)"},
        "full_window",
        "The cache was broken",
    ),
    "never cuts": ({"> self.window": "> 999"}, "full_window", "the window is"),
}

ANOTHER = "to another question"
SEMANTIC_CACHE = {
    "never hits": ({"return entry.answer": "pass"}, "failures", "A miss"),
    "raises the threshold": ({"= 0.8": "= 0.98"}, "other_wordings", "A miss"),
    "ignores the subject": ({"= 0.8": "= 0"}, "other_wordings", ANOTHER),
    "trusts the score": ({"is_same and ": ""}, "plans", ANOTHER),
    "ignores direction": ({"return plans,": "return set(plans),"}, "plans", ANOTHER),
    "ignores figures": ({"plans, figures, bool": "plans, bool"}, "figures", ANOTHER),
    "trips on a comma": ({'.replace(",", "")': ""}, "figures", "A miss"),
    "knows only 'not'": ({"|cannot|never": ""}, "negation", ANOTHER),
    "mixes tenants": ({"entries[tenant]": "entries[0]"}, "tenants", "and the customer is"),
    "renews on use": (
        {"return entry.answer": "entry.stored = now; return entry.answer"},
        "expiry",
        "s ago, and ttl is",
    ),
    "forgets everybody": ({"[tenant].clear()": ".clear()"}, "invalidation", "not invalidated"),
    "forgets nobody": ({".clear()": ""}, "invalidation", "before invalidate()"),
    "keeps apologies": ({"if not failed": "if True"}, "failures", "a run that had failed"),
}

MISTAKES = {
    "context-policy": CONTEXT_POLICY,
    "offloading": OFFLOADING,
    "cached-prefix": CACHED_PREFIX,
    "semantic-cache": SEMANTIC_CACHE,
}


@pytest.mark.parametrize(
    ("name", "mistake"), [(name, each) for name in MISTAKES for each in MISTAKES[name]]
)
def test_a_mistake_is_caught_and_named(name, mistake, assert_caught):
    assert_caught(name, *MISTAKES[name][mistake])


def test_a_prompt_that_keeps_its_old_statuses_is_right_too(tmp_path):
    edits = {
        "self.cut = 0": "self.cut, self.notes = 0, {}",
        "kept = without_work_before(self.cut, history)": (
            "kept = [m for at, each in enumerate(history) if at >= self.cut or each['role'] == "
            "'user' for m in (each, *self.notes.get(at, ()))]"
        ),
        '"content": status}': '"content": status}; self.notes[len(history) - 1] = [note]',
    }
    result = check_folder(written(tmp_path, edited("cached-prefix", edits)))
    assert [each.message for each in result.checks if not each.passed] == []


def test_a_policy_may_stop_at_the_first_message_that_does_not_fit(tmp_path):
    edits = {"room -= size(group)": "room -= size(group)\n        else:\n            break"}
    result = check_folder(written(tmp_path, edited("context-policy", edits)))
    assert [each.message for each in result.checks if not each.passed] == []


def test_the_saved_run_of_a_lost_limit_is_diagnosed_as_the_harness(tmp_path):
    edits, check, _ = CONTEXT_POLICY["pins only the first turns"]
    check_folder(written(tmp_path, edited("context-policy", edits)), records=tmp_path)
    case = load(tmp_path / f"{check}.json")
    assert case.level == 3, "without it, the errands' tools cannot be replayed"
    assert diagnose(case, replay_env_for(case)).layer == "harness"


@pytest.mark.parametrize("mistake", ["counts pages from 0", "keeps an error's start"])
def test_the_saved_run_of_a_faulty_store_blames_no_tool(mistake, tmp_path):
    edits, check, _ = OFFLOADING[mistake]
    check_folder(written(tmp_path, edited("offloading", edits)), records=tmp_path)
    case = load(tmp_path / f"{check}.json")
    assert diagnose(case, replay_env_for(case)).layer == "harness"


def test_the_saved_run_of_a_false_hit_shows_that_no_model_answered(tmp_path):
    folder = written(tmp_path, edited("semantic-cache", {"is_same and ": ""}))
    failed = next(x for x in check_folder(folder, records=tmp_path).checks if not x.passed)
    assert [step.source for step in load(failed.record).steps] == ["cache"]


@pytest.mark.parametrize("kind", WORDINGS)
def test_similarity_is_as_the_brief_says(kind):
    asked = Question(kind, TOPICS[0], "Team", "Starter", 1500)
    near = [replace(asked, plan="Business"), replace(asked, amount=15_000)]
    near += [replace(asked, kind="not_allowing")] * (kind == "allowing")
    assert all(similarity(asked.worded(0), each.worded(0)) > 0.85 for each in near)
    for one, other in product(range(3), repeat=2):
        assert similarity(asked.worded(one), asked.worded(other)) >= 0.85
        for topic in TOPICS[1:]:
            assert similarity(asked.worded(one), replace(asked, topic=topic).worded(other)) < 0.7


def test_no_threshold_alone_can_tell_a_rewording_from_another_plan():
    asked = Question("limit", TOPICS[0], "Team", "Starter", 0)
    other_plan = similarity(asked.worded(1), replace(asked, plan="Business").worded(1))
    assert other_plan > similarity(asked.worded(1), asked.worded(2))
