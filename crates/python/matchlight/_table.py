"""Named columns of one length."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import Array

if TYPE_CHECKING:
    import pandas

ROWS_SHOWN = 5
NativeTable = list[tuple[str, Array | list[str]]]


def as_columns(table: NativeTable) -> dict[str, Array]:
    return {name: np.array(values, str) if isinstance(values, list) else values for name, values in table}


class Table:
    """The columns that the command line prints, as arrays. An empty cell is NaN, or "" in a column of text.

    `table["name"]` is a column, `len(table)` is the number of rows, and a loop gives each row as a dict.
    """

    def __init__(self, table: NativeTable) -> None:
        self._table = table

    @cached_property
    def _columns(self) -> dict[str, Array]:
        return as_columns(self._table)

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self._columns)

    def __len__(self) -> int:
        return len(self._columns["page"])

    def __getitem__(self, name: str) -> Array:
        if not isinstance(name, str):
            raise TypeError("a table gives its columns by name. For rows, use a loop or `to_pandas()`.")
        if name not in self._columns:
            raise KeyError(f"there is no column {name!r}. There are: {', '.join(self._columns)}.")
        return self._columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[dict[str, Any]]:
        rows = zip(*(values.tolist() for values in self._columns.values()), strict=True)
        return (dict(zip(self._columns, row, strict=True)) for row in rows)

    def to_pandas(self) -> "pandas.DataFrame":
        """The table as a `pandas.DataFrame`."""
        import pandas

        return pandas.DataFrame(self._columns)

    def _heading(self) -> str:
        return f"{len(self)} row{'s' * (len(self) != 1)}"

    def __repr__(self) -> str:
        cells = [[name, *map(str, values[:ROWS_SHOWN].tolist())] for name, values in self._columns.items()]
        aligned = [[cell.rjust(max(map(len, column))) for cell in column] for column in cells]
        lines = [" ".join(row) for row in zip(*aligned, strict=True)]
        return "\n".join([self._heading(), *lines, *["..."] * (len(self) > ROWS_SHOWN)])


class Shifts(Table):
    """How each frame lay: `page`, `shift_x`, `shift_y`, `angle`, `scale`, `score` and `status`.

    As an array, it is each frame's `shift_x` and `shift_y`.
    """

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(np.column_stack([self["shift_x"], self["shift_y"]]), dtype)

    def __getitem__(self, key: Any) -> Array:
        found: Array = super().__getitem__(key) if isinstance(key, str) else np.asarray(self)[key]
        return found
