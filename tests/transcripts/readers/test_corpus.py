"""Every filled cell of the corpus's reference counts, which an independent script made."""

import pytest

from tests.corpus import CORPUS, expected_rows, needs_corpus
from transcripts.readers import known_readers, read_source
from transcripts.reading.source import Source

pytestmark = needs_corpus
DESCRIPTIONS = {"file", "format", "provenance", "notes"}


def orphans(record):
    held = {
        result.call_id
        for _, _, exchange in record.exchanges()
        for result in (exchange.returned, exchange.shown)
        if result
    }
    return {result.call_id for message in record.messages for result in message.results} - held


def counts(records):
    steps = [step for record in records for step in record.steps]
    exchanges = [exchange for step in steps for exchange in step.exchanges]
    results = [exchange.returned for exchange in exchanges if exchange.returned]
    usages = [step.usage for step in steps] + [record.unassigned for record in records]

    def total(term):
        return sum(getattr(usage, term) or 0 for usage in usages if usage)

    return {
        "transcripts": len(records),
        "model_calls": sum(step.source == "model" for step in steps),
        "tool_calls": len(exchanges),
        "tool_errors": sum(result.is_error is True for result in results),
        "input_tokens": (total("input"), total("prompt")),
        "output_tokens": total("output"),
        "cache_read": total("cache_read"),
        "cache_write": total("cache_write"),
        "prompt_total": total("prompt"),
        "cutoffs": sum(step.stop == "length" for step in steps),
        "unanswered": len(exchanges) - len(results),
        "orphans": sum(len(orphans(record)) for record in records),
        "empty_results": sum(not result.text.strip() for result in results),
    }


@pytest.mark.parametrize("row", expected_rows(), ids=lambda row: row["file"])
def test_the_counts_match_and_exactly_one_reader_recognises_the_file(row):
    source = Source(CORPUS / row["file"])
    log = read_source(source)
    expected = {name: int(cell) for name, cell in row.items() if cell and name not in DESCRIPTIONS}
    found = counts(log.records)
    # The reference keeps each provider's own meaning of input, with cached tokens or without.
    fresh, whole = found["input_tokens"]
    found["input_tokens"] = whole if row["input_tokens"] == row["prompt_total"] else fresh
    assert log.format == row["format"]
    assert {name: found[name] for name in expected} == expected

    names = [reader.name for reader in known_readers() if reader.recognises(source)]
    is_a_list = row["format"] in ("openai-chat", "anthropic-messages")
    assert [name for name in names if name != "message-list"] == [row["format"]] * (not is_a_list)
