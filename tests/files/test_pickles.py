"""Pickles are read as data, within limits."""

import pickle
import zlib
from collections import OrderedDict

import numpy as np
import pytest
from fuzzing import trying
from hypothesis import strategies as st

from surefoot.files import pickles
from surefoot.files.errors import InputError
from surefoot.files.pickles import array_of, arrays_only, read_pickle

PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("aé\n\0 "),
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text("aé\n\0 "), inner)
    ),
    max_leaves=12,
)


@trying(30, PLAIN, st.integers(0, 5))
@pytest.mark.slow
def test_plain_data_reads_as_python_reads_it(value, protocol):
    assert read_pickle(pickle.dumps(value, protocol)) == value


@pytest.mark.parametrize("protocol", range(6))
def test_arrays(protocol):
    table = np.arange(6).reshape(2, 3)
    arrays = [table.T, table.astype(">f4"), np.float32(2), np.array(["a", "é"]), np.zeros((0, 3))]
    content = read_pickle(pickle.dumps(OrderedDict(enumerate(arrays)), protocol), arrays_only)
    for index, array in enumerate(arrays):
        np.testing.assert_array_equal(array_of(content[index]), array, strict=True)


def test_what_would_take_too_long_or_too_much_memory(monkeypatch):
    doubling_key = b"})" + b"\x94h\x00\x86q\x00" * 200 + b"Ns."  # 2**200 tuples to hash.
    assert read_pickle(doubling_key) == {}
    assert read_pickle(b"Nr\xff\xff\xff\x7f.") is None  # Python clears a table of this length.
    monkeypatch.setattr(pickles, "MAX_INSTRUCTIONS", 1000)
    monkeypatch.setattr(pickles, "MAX_UNPACKED_BYTES", 1000)
    for content in (b"]" * 2000 + b".", zlib.compress(bytes(2000))):
        with pytest.raises(InputError, match="more than"):
            read_pickle(content)
