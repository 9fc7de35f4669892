"""Writes and reads `progress.csv`, a row at a time. A file that cannot be understood is never rewritten."""

import codecs
import contextlib
import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from numbers import Real
from pathlib import Path
from typing import Any

from pearl_zoo.errors import UsageError
from pearl_zoo.logger.outputs import Output
from pearl_zoo.utils.files import atomic_write, write_file
from pearl_zoo.utils.text import escape_formula, unescape_formula

STEP_KEY = "time/total_timesteps"
_NUMERAL = re.compile(r"\s*[-+][\d.]+([eE][-+]?\d+)?")


class CsvTable:
    """The `columns` of an open log, and its rows, each with a cell for every column."""

    def __init__(self, path: Path, lines: Iterable[str]) -> None:
        self._path, self._is_line_whole = path, True
        self._reader = csv.reader(map(self._noting_its_end, lines), skipinitialspace=True)
        self.columns = list(map(unescape_formula, next(self._reader, [STEP_KEY])))
        if STEP_KEY not in self.columns:
            start = ",".join(self.columns)
            raise _unreadable(path, f"its first line is {start!r:.70}, not a header with the column {STEP_KEY}")

    def __iter__(self) -> Iterator[list[str]]:
        width = len(self.columns)
        for row in self._reader:
            if any(row[width:]):
                raise _unreadable(self._path, f"line {self._reader.line_num} has more cells than the header")
            if any(row) and (self._is_line_whole or len(row) >= width):  # a full disk can cut the last line short
                yield row if len(row) == width else (row + [""] * width)[:width]

    def number(self, row: list[str], column: int) -> float:
        """Return a cell of the latest row. An empty one is NaN."""
        try:
            return float(row[column] or "nan")
        except ValueError:
            place = f"line {self._reader.line_num} has {row[column]!r:.40} under {self.columns[column]}"
            raise _unreadable(self._path, f"{place}, which is not a number") from None

    def _noting_its_end(self, line: str) -> str:
        self._is_line_whole = line.endswith(("\n", "\r"))
        return line


@contextlib.contextmanager
def open_table(path: Path) -> Iterator[CsvTable]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield CsvTable(path, file)
    except UnicodeDecodeError:
        raise _unreadable(path, "it is not UTF-8 text") from None
    except csv.Error as error:
        raise _unreadable(path, str(error)) from None


def _unreadable(path: Path, cause: str) -> UsageError:
    return UsageError(
        f"{path} cannot be read, so it was not changed: {cause}. Save it as UTF-8 CSV, with the header in the first "
        "line, commas between cells and decimal points in numbers. Alternatively, move it elsewhere."
    )


def _goes_beyond(path: Path, step: int) -> bool:
    """Whether a log has rows after this step."""
    with open_table(path) as table:
        column = table.columns.index(STEP_KEY)
        return any([table.number(row, column) > step for row in table])  # noqa: C419 (every row is checked)


class CsvOutput(Output):
    name = "csv"

    def __init__(self, path: Path, resume_from: int | None, rows_at_step: int | None) -> None:
        """A run that resumes keeps the rows before its step, and `rows_at_step` of those at it, or else all."""
        self._path, self._columns = path, [STEP_KEY]
        if resume_from is None and path.exists():
            path.rename(self._next_numbered())
        self._rewrite([], resume_from, rows_at_step)

    def write(self, values: dict[str, Any], step: int) -> None:
        row = {STEP_KEY: step, **{key: value for key, value in values.items() if isinstance(value, Real | str)}}
        if not row.keys() <= set(self._columns):
            self._rewrite(row)
        with self._path.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file).writerow(_cell(row.get(name, "")) for name in self._columns)

    def _next_numbered(self) -> Path:
        names = (self._path.with_suffix(f".{number}.csv") for number in itertools.count(1))
        return next(name for name in names if not name.exists())

    def _rewrite(
        self, new_columns: Iterable[str], last_step: int | None = None, rows_at_step: int | None = None
    ) -> None:
        earlier = open_table(self._path) if self._path.exists() else contextlib.nullcontext(CsvTable(self._path, ()))
        with atomic_write(self._path) as file, earlier as table:
            if last_step is not None and self._path.exists() and _goes_beyond(self._path, last_step):
                write_file(self._next_numbered(), self._path.read_bytes())  # those rows may be another run's
            added = [name for name in new_columns if name not in table.columns]
            self._columns = table.columns + added
            rows = table if last_step is None else _rows_up_to(table, last_step, rows_at_step)
            writer = csv.writer(codecs.getwriter("utf-8")(file))
            writer.writerow(map(escape_formula, self._columns))
            writer.writerows(row + [""] * len(added) for row in rows)


def _cell(value: object) -> object:
    """A number that the user has formatted as text stays a number."""
    return value if isinstance(value, str) and _NUMERAL.fullmatch(value) else escape_formula(value)


def _rows_up_to(table: CsvTable, last_step: int, rows_at_step: int | None) -> Iterator[list[str]]:
    column, seen_at_step = table.columns.index(STEP_KEY), 0
    for row in table:
        step = table.number(row, column)
        seen_at_step += step == last_step
        if not (step > last_step or (step == last_step and rows_at_step is not None and seen_at_step > rows_at_step)):
            yield row
