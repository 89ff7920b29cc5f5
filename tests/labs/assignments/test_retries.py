import pytest

KEY = "keys.setdefault(write, str(uuid4()))"
TRANSIENT = "error.status == 429 or error.status >= 500"

MISTAKES = {
    "waits the same each time": ({"2**failures": "1"}, "backoff", "between 1 and 2 s"),
    "retries only a 429": ({TRANSIENT: "error.status == 429"}, "backoff", "not tried again"),
    "has no jitter": ({"random.uniform(0.5, 1)": "1"}, "jitter", "waited the same 1, 2, 4 s"),
    "seeds its jitter": ({"random.uniform": "random.Random(0).uniform"}, "jitter", "the same"),
    "ignores Retry-After": ({'"retry_after"': '"after"'}, "retry_after", "provider asked for"),
    "retries five times": ({"range(TRIES - 1)": "range(TRIES)"}, "gives_up", "tried 6 times"),
    "retries a 400": ({TRANSIENT: "True"}, "hopeless_errors", "would only fail again"),
    "retries any tool error": (
        {"error, ToolTimeoutError)": "error, ToolError)"},
        "no_needless_retry",
        "had not timed out",
    ),
    "leaves timeouts to the model": (
        {"isinstance(error, ToolTimeoutError)": "False"},
        "read_times_out",
        "spends a model call",
    ),
    "has no key": ({KEY: "None"}, "write_times_out", "with no key"),
    "has a key for each try": (
        {"key=key": "key=str(uuid4())"},
        "write_times_out",
        "the harness tried again with a different key",
    ),
    "keys by tool": ({KEY: "name"}, "write_times_out", "nothing was done"),
    "keys by call id": ({KEY: 'call["id"]'}, "model_asks_again", "the model tried again"),
    "keys by arguments": ({KEY: "write"}, "meant_twice", "had already succeeded"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(mistake, assert_caught):
    assert_caught("retries", *MISTAKES[mistake])
