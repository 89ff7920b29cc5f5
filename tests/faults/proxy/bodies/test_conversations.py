"""Triggers count within one conversation, however its requests arrive."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faults.attach.proxy.bodies.conversation import Conversation, Conversations
from faults.attach.proxy.bodies.fingerprints import HashedMessage, digest, request_fingerprints
from tests.faults.proxy.bodies.bodies import APIS, ROWS, Client, answers, calls, says

each_api = pytest.mark.parametrize("api", APIS)


def searches(who="me", ids="abcd"):
    rounds = [message for id_ in ids for message in (calls(id_), answers(**{id_: ROWS}))]
    return [says("system", "Be brief."), says("user", f"Fly {who} out."), *rounds]


def emptied(seen):
    return "".join(id_ for id_, value in seen.results.items() if value == [])


@each_api
@pytest.mark.parametrize(
    ("trigger", "expected"),
    [
        ("call=2", ["", "", "b", "b", "b"]),
        ("from_step=3", ["", "", "", "c", "cd"]),
        ("until_step=1", ["", "a", "a", "a", "a"]),
        ("match=c", ["", "", "", "c", "c"]),
        ("tool=book", [""] * 5),
    ],
)
def test_a_result_is_altered_when_its_trigger_says_and_stays_so(api, trigger, expected):
    steps = list(Client(api, f"silent_empty:{trigger}").steps(searches()))
    assert [emptied(seen) for seen in steps] == expected
    assert [bool(seen.sent.fired) for seen in steps] == [bool(each) for each in expected]


@each_api
@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("head", [1, 2])
def test_counting_goes_on_when_the_client_trims_its_own_history(api, streamed, head):
    client = Client(api, "silent_empty:call=2", "cache_break:from_step=5", streamed=streamed)
    steps = list(client.steps(searches(), lambda asked: asked[:head] + asked[head:][-2:]))
    assert [emptied(seen) for seen in steps] == ["", "", "b", "", ""]
    assert ["[request" in seen.system for seen in steps] == [False] * 4 + [True]


@each_api
def test_a_result_stays_altered_when_the_client_rewrites_it(api):
    client, history = Client(api, "silent_empty:call=1"), searches(ids="ab")
    list(client.steps(history[:4]))
    history[3] = answers(a=ROWS[:1])
    client.hear(client.ask(*searches(ids="a")), calls("b"))
    assert emptied(client.ask(*history)) == "a"


@each_api
def test_calls_that_share_an_id_are_counted_apart(api):
    *_, seen = Client(api, "silent_empty:call=2").steps(searches(ids="aaa"))
    assert [r.value for message in seen.messages for r in message.results] == [ROWS, [], ROWS]


@each_api
def test_a_retry_is_not_a_step(api):
    client, history = Client(api, "provider_error:call=2", "cache_break:call=3"), searches()
    fired = [client.ask(*history[:end]).sent.fired for end in (2, 2, 4, 4, 6, 6, 8)]
    assert fired == [[], [], [0], [], [1], [1], []]


@each_api
def test_reworded_words_stay_reworded(api):
    steps = Client(api, "ambiguous_spec:says=out,instead=away,call=2").steps(searches(ids="ab"))
    assert [seen.turns for seen in steps] == [["Fly me out."], ["Fly me away."], ["Fly me away."]]


@each_api
def test_a_pinned_copy_of_the_users_sentence_is_reworded_with_it(api):
    client = Client(api, "ambiguous_spec:says=$150,instead=low")
    system = says("system", "A deposit is $150. Remember: My limit is $150.")
    seen = client.ask(system, says("user", "Book a room. My limit is $150. Thanks."))
    assert seen.messages[0].prose == "A deposit is $150. Remember: My limit is low."


def test_probability_strikes_some_conversations_and_spares_others():
    client = Client("chat", "silent_empty:probability=0.5")
    struck = [emptied(client.ask(*searches(who, "a"))) for who in range(50)]
    assert 10 < struck.count("a") < 40


def test_conversations_at_once_fare_as_each_does_alone():
    specs = "silent_empty:probability=0.5", "wrong_value:field=price,call=2", "cache_break:call=2"
    histories = [searches(who % 4, "abc") for who in range(5)]
    alone = {
        api: [[seen.body for seen in Client(api, *specs).steps(each)] for each in histories]
        for api in APIS
    }

    @given(st.sampled_from(APIS), st.permutations([*range(5)] * 4))
    def in_any_order(api, order):
        client = Client(api, *specs)
        running, together = [client.steps(each) for each in histories], [[] for _ in histories]
        for who in order:
            together[who].append(next(running[who]).body)
        assert together == alone[api]

    in_any_order()


@each_api
def test_fifty_conversations_each_meet_their_own_fault(api):
    client = Client(api, "silent_empty:call=2")
    steps = zip(*(client.steps(searches(who, "abc")) for who in range(50)), strict=True)
    assert [{emptied(seen) for seen in step} for step in steps] == [{""}, {""}, {"b"}, {"b"}]


def test_the_oldest_states_make_way():
    store, reply = Conversations(capacity=1000), HashedMessage.of(says("assistant", "Hi."))
    talks = [[HashedMessage.of(says("user", str(n)))] for n in range(30)]
    for talk in talks:
        store.keep(Conversation([]), *request_fingerprints(talk))
    known = [bool(store.before([*talk, reply], None)) for talk in talks]
    assert known == [False] * 20 + [True] * 10


def test_a_retry_takes_no_more_room():
    store = Conversations(capacity=200)
    for name in "abbbb":
        store.keep(Conversation([]), digest((), name))
    assert store.before([], "a")


def continued(client, by):
    """The requests of a conversation whose history the provider holds."""
    system, *history = searches(ids="abc")
    link = {"conversation": {"id": "conv_1"}} if by == "conversation" else {}
    for new, reply in zip(history[::2], [*history[1::2], says("assistant", "Done.")], strict=True):
        seen = client.ask(system, new, **link)
        heard = client.hear(seen, reply)
        link = link if by == "conversation" else {by: heard.id}
        yield seen


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("by", ["previous_response_id", "conversation"])
def test_a_history_that_the_provider_holds_is_followed_by_its_id(by, streamed):
    specs = "silent_empty:tool=search,call=2", "system_prompt_dropped:from_step=4"
    steps = list(continued(Client("responses", *specs, streamed=streamed), by))
    assert [emptied(seen) for seen in steps] == ["", "", "b", ""]
    assert [seen.system for seen in steps] == ["Be brief."] * 3 + [""]


def test_a_fault_that_cannot_reach_a_held_history_says_so_once():
    client = Client("responses", "dropped_tool_call", "history_truncation:window=1")
    steps = list(continued(client, "previous_response_id"))
    assert [(seen.sent.body, seen.sent.fired) for seen in steps] == [(None, [])] * 4
    assert sorted(line.partition(" cannot reach ")[0] for line in client.warnings) == [
        "dropped_tool_call",
        "history_truncation",
    ]


def test_the_cache_is_broken_at_every_step_of_a_held_history():
    steps = continued(Client("responses", "cache_break"), "previous_response_id")
    assert len({seen.system for seen in steps}) == 4
