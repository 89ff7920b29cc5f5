import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnose.analysis.equivalence import meaning
from diagnose.analysis.results import data
from faults.attach.proxy.bodies.results import data_in
from transcripts.util.reprs import parse_repr

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@given(JSON)
def test_the_repr_of_json_data_reads_back(value):
    assert parse_repr(repr(value)) == value


@pytest.mark.parametrize("value", [["a", "b"], [None, True], {"note": "it's\x00"}])
def test_the_audit_the_diff_and_the_proxy_read_a_repr_alike(value):
    assert data(repr(value)) == meaning(repr(value)) == data_in(repr(value)) == value


@pytest.mark.parametrize(
    "text", ["[File: a.py]", "[open('x')]", "{**a}", "[" * 500, "-" * 10**5], ids=range(5)
)
def test_anything_else_is_a_value_error(text):
    with pytest.raises(ValueError, match="not a literal"):
        parse_repr(text)
