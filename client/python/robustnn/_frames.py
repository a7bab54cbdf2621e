"""Recognises pandas objects without importing pandas, which is optional and slow to load."""

import sys
from typing import Any

from ._errors import InvalidArgumentError


def loaded_pandas() -> Any:
    """None unless the program has imported it, and then no argument can come from it."""
    return sys.modules.get("pandas")


def is_frame(value: object) -> bool:
    return loaded_pandas() is not None and isinstance(value, loaded_pandas().DataFrame)


def is_series(value: object) -> bool:
    return loaded_pandas() is not None and isinstance(value, loaded_pandas().Series)


def is_missing(value: object) -> bool:
    pandas = loaded_pandas()
    return value is None or (isinstance(value, float) and value != value) or bool(pandas and value is pandas.NA)


def columns_of(table: Any) -> dict[str, Any]:
    """The columns of a frame or a mapping, by their labels as text."""
    columns: dict[str, Any] = {}
    for label, column in table.items():
        if str(label) in columns:
            raise InvalidArgumentError(f"two columns are named {str(label)!r}")
        columns[str(label)] = column
    return columns


def new_frame(data: Any, **options: Any) -> Any:
    import pandas
    return pandas.DataFrame(data, **options)
