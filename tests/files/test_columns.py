import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from upt_core.files.columns import trimmed


@given(
    st.lists(st.none() | st.text("aaaé \t\xa0\u3000", max_size=3), max_size=4), st.integers(0, 2)
)
def test_values_are_trimmed_whichever_of_them_need_it(texts, start):
    expected = [(text or "").strip() or None for text in texts[start:]]
    assert trimmed(pa.array(texts, pa.string())[start:]).to_pylist() == expected
