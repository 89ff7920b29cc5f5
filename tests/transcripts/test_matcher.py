import json
from datetime import UTC, datetime, timedelta
from random import Random
from string import ascii_letters, ascii_lowercase, digits
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transcripts.matcher import Matcher

NOW = datetime(2026, 3, 4, 12, 7, 20, tzinfo=UTC)
SOON, A_DAY = timedelta(seconds=20), timedelta(days=1)
EPOCH = int(NOW.timestamp())
ONE, TWO = "0b9f6c1e-52d7-4a38-9c41-7e2d8f03a6b5", "d41c77a0-93be-4f62-8a15-c60b2e9f4d78"


def same(recorded, now, elapsed=SOON):
    return Matcher(elapsed, recorded, now=NOW).same(recorded, now)


@pytest.mark.parametrize(
    ("recorded", "now"),
    [
        (f"request {ONE} done", f"request {TWO} done"),
        (f"msg_{ONE}", f"msg_{TWO}"),
        ("at 2026-03-04T12:07:00.113Z", "at 2026-03-04T12:07:20.950Z"),
        ("at 2026-03-04 11:59:58", "at 2026-03-04 12:07:20"),
        ("[12:06:59] started", "[12:07:20] started"),
        ("3/4/2026, 9:59:58 AM", "3/4/2026, 12:07:20 PM"),
        ("Current time: 12:20", "Current time: 12:07"),
        ("sent 2026-03-04 12:06", "sent 2026-03-04 12:07"),
        ("-rw-r--r-- 1 me me 9 Mar  4 11:15 a.txt", "-rw-r--r-- 1 me me 9 Mar  4 12:07 a.txt"),
        (f'{{"created": {EPOCH - 25}}}', f'{{"created": {EPOCH}}}'),
        (f"re_{EPOCH - 20}831", f"re_{EPOCH}007"),
        ("agentId: a66728eb5be1371fc", "agentId: addd83878f898492b"),
        ("id 8a68cf", "id 825690"),
        ('{"chunk_id":"071983"}', '{"chunk_id":"925046"}'),
        ("trace hf5za21uuuc", "trace l5r6t1s7nd"),
        ("booking X7K2P9", "booking QWMZRT"),
        ("booking BK-48213", "booking BK-90571"),
        (r'"log\n2026-03-04T12:06:59"', r'"log\n2026-03-04T12:07:20"'),
        ("3 passed in 0.31s", "3 passed in 1.02s"),
        ("done in 12ms", "done in 140ms"),
        ("Wall time 0.2 seconds", "Wall time 1 seconds"),
        ('"wall_time_seconds":0.000016915', '"wall_time_seconds":9.4e-6'),
        ("<duration_ms>121</duration_ms>", "<duration_ms>98</duration_ms>"),
        ('{"took": 3}', '{"took": 41}'),
        ("/tmp/tmpab_cd1ef/out.txt", "/tmp/tmpzyxwvuts/out.txt"),
        ("/tmp/tmp.XkQpLmNaBc", "/tmp/tmp.RtYuWzHjKd"),
        ("/tmp/agent-XkQpLm/a", "/tmp/agent-rtYuWz/a"),
        ("/tmp/work_k_2j9xq1", "/tmp/work_8mz_ab3c"),
    ],
)
def test_what_is_new_in_every_run_matches(recorded, now):
    assert same(recorded, now)


@pytest.mark.parametrize(
    ("recorded", "now"),
    [
        ("Today's date is 2026-03-03.", "Today's date is 2026-03-04."),
        ("Date: Tuesday, March 3, 2026", "Date: Wednesday, March 4, 2026"),
        ("Tue, 3 Mar 2026", "Wed, 4 Mar 2026"),
        ("3/3/2026", "3/4/2026"),
        ("03/03/2026", "04/03/2026"),
        ("Tue Mar  3 12:07:20 UTC 2026", "Wed Mar  4 12:07:21 UTC 2026"),
        ("It is 2026-03-03 12:07.", "It is 2026-03-04 12:07."),
    ],
)
def test_todays_date_matches_a_day_later(recorded, now):
    assert same(recorded, now, A_DAY)


@pytest.mark.parametrize(
    ("recorded", "now"),
    [
        ('{"price": 129.99}', '{"price": 149.99}'),
        ("total 125000", "total 348999"),
        ("1200EUR", "3450EUR"),
        ("departs 14:30", "departs 14:45"),
        ("departs 14:30:00", "departs 16:30:00"),
        ("departs 2:30 PM", "departs 2:30 AM"),
        ("departs 2026-05-01T14:30", "departs 2026-05-01T14:45"),
        ("departs 2026-05-01T14:30:00.000Z", "departs 2026-05-01T16:30:00.000Z"),
        ("departs Mar 14 14:30", "departs Mar 14 16:30"),
        ("check in 2026-05-01", "check in 2026-05-02"),
        ("due 2026-05-01T23:59:59", "due 2026-06-01T23:59:59"),
        ("on 2026-13-45", "on 2026-13-46"),
        ("order ORD-10234", "order ORD-10235"),
        ("order ORD-10999", "order ORD-11000"),
        ("order A10999", "order A11000"),
        ("order 1000000001", "order 1000000002"),
        ("call 2025550101", "call 2025550199"),
        ("flight UA1234", "flight DL5678"),
        ("flight AA1234", "flight BA5678"),
        ("booking X7K2P9", "booking FAILED"),
        ("status accepted", "status declined"),
        ("status decade", "status facade"),
        ("colour beaded", "colour efface"),
        ("delivery took 3 days", "delivery took 9 days"),
        ("elapsed: 3 days", "elapsed: 9 days"),
        ("/tmp/invoices/a", "/tmp/receipts/a"),
        ("Book the cheapest flight.", "Book the earliest flight."),
        (f"{ONE} is paid", f"{TWO} is unpaid"),
        (f"{ONE} and {ONE}", f"{TWO} and {TWO[::-1]}"),
        (f"refund {ONE}, not {TWO}", f"refund {TWO}, not {ONE}"),
        ("rows a1b2c3d4 and e5f6a7b8", "rows 9c8d7e6f and 9c8d7e6f"),
    ],
)
def test_a_real_difference_does_not_match(recorded, now):
    assert not same(recorded, now)


def test_a_date_that_moved_by_more_than_the_clock_does_not_match():
    assert not same("Today is 2026-03-01", "Today is 2026-03-04", A_DAY)


def test_an_id_from_elsewhere_in_the_recording_is_not_a_new_one():
    assert not Matcher(recording=json.dumps(f"orders:\n{TWO}")).same(ONE, TWO)


def test_a_new_id_replaces_the_old_one_only_where_it_stands_whole():
    matcher = Matcher(SOON, now=NOW)
    assert matcher.same(f"BK-48213 re_{EPOCH - 20}", f"BK-90571 re_{EPOCH}")
    assert matcher.renamed(f"BK-48213 re_{EPOCH - 20} 1482130") == f"BK-90571 re_{EPOCH} 1482130"
    assert not matcher.same("BK-48213", "BK-33860")


def test_rejected_ids_are_forgotten():
    matcher = Matcher()
    assert matcher.same(ONE, TWO)
    matcher.reject()
    assert matcher.renamed(ONE) == ONE


@pytest.mark.parametrize(
    ("alphabet", "length", "least"),
    [
        ("0123456789abcdef", 8, 0.995),
        ("0123456789abcdef", 32, 1),
        (ascii_lowercase + digits, 11, 0.99),
        (ascii_letters + digits, 24, 0.995),
    ],
)
def test_nearly_all_random_ids_match(alphabet, length, least):
    rng = Random(0)
    pairs = [[f"id {''.join(rng.choices(alphabet, k=length))}." for _ in "ab"] for _ in range(1000)]
    assert sum(same(*pair) for pair in pairs) >= least * len(pairs)


@given(st.integers(0, 2**32), st.integers(0, 10**9), st.integers(1, 10**6))
def test_ids_and_stamps_never_hide_a_changed_amount(seed, amount, change):
    rng = Random(seed)

    def result(amount):
        at = NOW + timedelta(microseconds=rng.randrange(1, 10**6))
        return json.dumps({"id": str(UUID(int=rng.getrandbits(128))), "at": str(at), "due": amount})

    assert same(result(amount), result(amount))
    assert not same(result(amount), result(amount + change))


PIECES = [ONE, TWO, "2026-03-04", "99/99/9999", "Feb 30", "Mar", " ", ":", "T", "12", "99:99", "PM"]
TEXTS = st.lists(st.sampled_from([*PIECES, "/tmp/", "a1b2c3", "\\n", "٣", "_", str(EPOCH)])).map(
    "".join
)


@given(TEXTS, TEXTS)
def test_a_difference_is_the_rest_of_both_texts(recorded, now):
    assert Matcher().difference(recorded, recorded) is None
    if rest := Matcher(now=NOW).difference(recorded, now):
        assert rest[0] != rest[1]
        assert recorded.endswith(rest[0])
        assert now.endswith(rest[1])


def test_megabytes_are_read_in_one_pass():
    """A pattern that backtracked over any of these stretches would never finish."""
    pieces = ["1", "a", "Mon", "tmp", "elapsed_", " ", "1.", "/tmp/a", "12:"]
    text = "\n".join(piece * (250_000 // len(piece)) for piece in pieces)
    assert Matcher().difference(f"{text} x", f"{text} y") is not None


def test_each_of_many_ids_is_found_without_searching_the_whole_recording():
    rng = Random(0)
    recorded, now = (" ".join(rng.randbytes(8).hex() for _ in range(20_000)) for _ in "ab")
    matcher = Matcher(recording=recorded + "0" * 10**7)
    matcher.learn_ids(recorded, now)
    assert matcher.renamed(recorded[:16]) == now[:16]
