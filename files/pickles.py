"""Pickles that others wrote, read as inert data."""

import io
import pickle
import pickletools
from typing import Any

from .errors import InputError


class DataUnpickler(pickle.Unpickler):
    """A subclass says what stands in for the names that it allows."""

    def __init__(self, content: bytes) -> None:
        super().__init__(io.BytesIO(content))
        self._content = content

    def find_class(self, module: str, name: str, /) -> Any:
        raise NotImplementedError

    def load(self) -> Any:
        try:
            # The unpickler clears a table as long as the highest index that a pickle stores to.
            for opcode, index, _ in pickletools.genops(self._content):
                if opcode.name.endswith("PUT") and index and index > len(self._content):
                    raise ValueError("an index is out of range")
            return super().load()
        except InputError:
            raise
        except Exception as error:  # The pickle module documents that any kind may come.
            raise InputError(f"not a readable pickle ({error})") from None
