import json

import pytest
from hypothesis import given, settings, strategies as st

from arena.records.encoding import from_json, to_json

TEXT = st.text(st.characters(exclude_characters="\x7f"))  # `json.dumps` escapes that one, and need not
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.integers(-(10**14), 10**14).map(lambda cents: cents / 100) | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT | st.integers(), inner),
    max_leaves=10,
)


@given(VALUES)
@settings(derandomize=True, deadline=None, database=None, max_examples=60)
def test_it_writes_what_the_standard_library_does(value):
    assert to_json(value) == json.dumps(value)


@pytest.mark.parametrize("value", [["\ud83d"], {True: 1, None: 2}, "é\u2028😀\x1b", (10**30, 0.1)])
def test_so_it_does_for_odd_values(value):
    assert to_json(value) == json.dumps(value)
    assert from_json(to_json(value).encode()) == json.loads(to_json(value))
