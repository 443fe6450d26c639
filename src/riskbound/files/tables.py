"""Read a table as people save it."""

import io
from dataclasses import dataclass

import pandas as pd

from riskbound.core.columns import find_column
from riskbound.files.reading import DEFAULT_ENCODING, PathLike, decode, naming, read_bytes

MAX_BYTES = 500_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """A table's data, and what the user should be told about how it was read."""

    frame: pd.DataFrame
    notices: tuple[str, ...]

    def column(self, name: str) -> str:
        """The real name of the column that `name` means."""
        return find_column(self.frame.columns, name)


def read_table(
    path: PathLike,
    *,
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Table:
    """Read a CSV file, or standard input for "-"."""
    with naming(path):
        text = decode(read_bytes(path, MAX_BYTES), encoding, "set --encoding")
    frame = pd.read_csv(
        io.StringIO(text), sep=sep or ",", decimal=decimal or ".", float_precision="round_trip"
    )
    return Table(frame, ())
