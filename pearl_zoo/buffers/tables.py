"""Logged steps from a table with named columns: a CSV file or a pandas DataFrame."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pearl_zoo.errors import NotFoundError, UsageError, import_extra, suggest, warn
from pearl_zoo.utils.memory import require_memory

Columns = dict[str, list[str]]  # the names of the table's columns for each role

_LISTS = ("observations", "actions", "next_observations", "action_masks", "next_action_masks")
_OPTIONAL = ("step", "terminated", "truncated")  # a column with one of these names has that role by default
_ROLES = (*_LISTS, "rewards", "episode", *_OPTIONAL)
_CLOCKS = ("t", "time", "timestep", "timestamp")
_EXAMPLE = 'columns=dict(observations=["x", "v"], actions=["force"], rewards="reward", episode="run")'
_SEPARATORS, _TITLE_LINES, _LONGEST_LINE = ",;\t|", 100, 2**17
_MOST_CHOICES = 32  # a column of whole numbers with a wider range is a quantity, such as a percentage
_GAP = 1.5  # times the median interval between steps


def parse_columns(given: Any) -> Columns:
    """Check the `columns` argument. A role that is None has no column."""
    if not isinstance(given, Mapping):
        raise UsageError(f"A table needs `columns`, which says what each column holds, as in {_EXAMPLE}.")
    columns = {}
    for role, names in given.items():
        if role not in _ROLES:
            raise UsageError(f"columns has an unknown key {role!r}. {suggest(role, _ROLES)}")
        columns[role] = [] if names is None else [str(name).strip() for name in np.ravel(names)]
        if role not in _LISTS and len(columns[role]) > 1:
            raise UsageError(f"columns names {len(columns[role])} columns for {role!r}. Name one.")
    for role in ("observations", "actions", "episode"):
        if not columns.get(role):
            raise UsageError(f"columns names no column for {role!r}. Add it, as in {_EXAMPLE}.")
    return columns


def is_data_frame(source: Any) -> bool:
    return hasattr(source, "iloc") and hasattr(source, "columns")


def read_table(source: Any, given: Any) -> dict[str, np.ndarray]:
    """Return the table's arrays by their keys in a dataset, with the steps of each episode together and in order."""
    columns = parse_columns(given)
    table = _Table.of_frame(source) if is_data_frame(source) else _Table.of_file(source, columns)
    named = {name for names in columns.values() for name in names}
    unnamed = {name.lower(): [name] for name in table.header if name not in named}
    columns = {role: unnamed[role] for role in _OPTIONAL if role in unnamed} | columns
    table.drop_empty_rows(named)
    order, is_last = _chronology(table, columns, [unnamed[name][0] for name in _CLOCKS if name in unnamed])
    arrays = {"terminated": np.zeros(len(order), bool), "truncated": np.zeros(len(order), bool)}
    for role, names in columns.items():
        if names and role not in ("episode", "step"):
            arrays[role] = np.empty((len(order), len(names)), np.float32)
            for at, name in enumerate(names):
                arrays[role][:, at] = table.numbers(name, are_flags=role in _OPTIONAL or "masks" in role)[order]
    arrays["truncated"] = (arrays["truncated"].ravel() != 0) | is_last
    actions = arrays["actions"]
    if len(columns["actions"]) == 1 and (actions == np.rint(actions)).all() and np.ptp(actions) < _MOST_CHOICES:
        arrays["actions"] = actions.ravel().astype(np.int64)  # a spreadsheet does not tell 1 from 1.0
    return arrays


class _Table:
    """Gives checked columns by name. An error names the row as the user sees it."""

    def __init__(self, frame: Any, header: list[str], name: str, decimal: str = ".") -> None:
        self._pandas = import_extra("pandas", "data")
        self._frame, self.header, self.name, self._decimal = frame, header, name, decimal

    @classmethod
    def of_frame(cls, frame: Any) -> "_Table":
        return cls(frame, [str(name).strip() for name in frame.columns], "the DataFrame")

    @classmethod
    def of_file(cls, path: Path, columns: Columns) -> "_Table":
        pandas = import_extra("pandas", "data")
        try:
            require_memory(3 * path.stat().st_size, str(path), "Use fewer rows or fewer columns.")
            with path.open(encoding="utf-8-sig", errors="backslashreplace") as file:
                lines = [file.readline(_LONGEST_LINE) for _ in range(_TITLE_LINES)]
                separator, skipped, header = _find_header(lines, columns, path)
                # Where fields are separated by semicolons, a comma between digits is a decimal comma.
                decimal = "," if separator == ";" and re.search(r"(^|[;\n])[\"\s-]*\d+,\d", "".join(lines)) else "."
                file.seek(0)
                frame = pandas.read_csv(
                    file,
                    sep=separator,
                    decimal=decimal,
                    skiprows=skipped,
                    names=range(len(header) + 1),  # the last one catches rows with too many fields
                    index_col=False,
                    dtype={at: "category" for at, name in enumerate(header) if name in columns["episode"]},
                    keep_default_na=False,  # an episode may be called "NA"
                    na_values=[""],
                    skipinitialspace=True,
                    skip_blank_lines=False,  # so that the rows keep their numbers
                )
        except FileNotFoundError:
            raise NotFoundError(f"There is no file {path}.") from None
        except (OSError, csv.Error, pandas.errors.ParserError) as error:
            raise UsageError(f"{path} cannot be read as a CSV file: {str(error).strip()}.") from error
        frame.index += skipped + 1
        table = cls(frame, header, str(path), decimal)
        if (is_long := frame[len(header)].notna().to_numpy()).any():
            raise UsageError(
                f"{table.row(is_long.argmax())} has more fields than the header. Put quotes around any value that "
                f"contains {separator!r}."
            )
        return table

    def row(self, position: Any) -> str:
        return f"Row {self._frame.index[position]} of {self.name}"

    def column(self, name: str) -> Any:
        if name not in self.header:
            raise UsageError(f"There is no column {name!r} in {self.name}. {suggest(name, self.header):.1000}")
        if self.header.count(name) > 1:
            raise UsageError(f"There are several columns called {name!r} in {self.name}. Rename all but one.")
        return self._frame.iloc[:, self.header.index(name)]

    def drop_empty_rows(self, names: set[str]) -> None:
        is_empty = np.logical_and.reduce([self.column(name).isna().to_numpy() for name in sorted(names)])
        if is_empty.all():
            raise UsageError(f"There are no rows in {self.name}. Provide one row for each step.")
        if is_empty.any():
            self._frame = self._frame[~is_empty]

    def numbers(self, name: str, *, are_flags: bool = False) -> np.ndarray:
        values = self._as_numbers(name)
        if are_flags:
            self._require((values == 0) | (values == 1), name, "0, 1, true or false")
        self._require(np.abs(values) <= np.finfo(np.float32).max, name, f"a finite number such as 1{self._decimal}5")
        return values

    def times(self, name: str) -> np.ndarray:
        values, column = self._as_numbers(name), self.column(name)
        if not np.isfinite(values[0]):
            dates = self._pandas.to_datetime(column, errors="coerce", format="ISO8601", utc=True)
            values = (dates - dates.min()).dt.total_seconds().to_numpy()
        self._require(np.isfinite(values), name, "a step number, or a time such as 2025-01-31 14:30:00")
        return values

    def labels(self, name: str) -> np.ndarray:
        """Number the distinct values, in an order that depends neither on the rows' order nor on the column's type."""
        codes, values = self._pandas.factorize(self.column(name))
        self._require(codes >= 0, name, "a label")
        texts = [str(value).strip() for value in values]
        ranks = {text: rank for rank, text in enumerate(sorted(set(texts), key=lambda text: (len(text), text)))}
        return np.array([ranks[text] for text in texts], np.int32)[codes]

    def _as_numbers(self, name: str) -> np.ndarray:
        """Return NaN for each value that is not a number."""
        column = self.column(name)
        if column.dtype.kind not in "biuf":
            text = column.astype(str).str.strip().str.lower().replace({"true": "1", "false": "0"})
            swap = str.maketrans(",.", ".,") if self._decimal == "," else {}
            column = self._pandas.to_numeric(text.str.translate(swap), errors="coerce")
        return column.to_numpy(float, na_value=np.nan)

    def _require(self, is_valid: np.ndarray, name: str, wanted: str) -> None:
        if is_valid.all():
            return
        value = self.column(name).iloc[at := is_valid.argmin()]
        found = "no value" if self._pandas.isna(value) is True else f"{str(value)!r:.80}"
        raise UsageError(
            f"{self.row(at)} has {found} in the column {name!r}, which needs {wanted}. Correct the value, or delete "
            f"the row. The column has {np.count_nonzero(~is_valid):,} such row(s)."
        )


def _find_header(lines: list[str], columns: Columns, path: Path) -> tuple[str, int, list[str]]:
    """Return the separator, the number and the fields of the first row that has the most of the named columns."""
    named = {name for names in columns.values() for name in names}
    if "\0" in "".join(lines):
        raise UsageError(f'{path} is not a text file in UTF-8. In a spreadsheet, save it as "CSV UTF-8".')
    candidates = (
        (separator, number, [field.strip() for field in fields])
        for separator in _SEPARATORS
        for number, fields in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1)
    )
    best = max(candidates, key=lambda candidate: len(named.intersection(candidate[2])))
    if named.isdisjoint(best[2]):
        raise UsageError(
            f"{path} has no header row with the columns {', '.join(sorted(named)):.300}. Its first line is "
            f"{lines[0].strip()!r:.200}."
        )
    return best


def _chronology(table: _Table, columns: Columns, clocks: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the order of the rows, and for each row in that order whether the next row does not follow from it."""
    episodes = table.labels(columns["episode"][0])
    if columns.get("step"):
        return _by_time(table, episodes, columns["step"][0])
    remedy = "Add the column that numbers the steps to `columns`, as `step`."
    order = np.argsort(episodes, kind="stable")
    continues = np.diff(episodes[order]) == 0
    if (is_apart := continues & (np.diff(order) != 1)).any():
        raise UsageError(
            f"{table.row(order[is_apart.argmax() + 1])} is apart from the earlier rows of its episode, so the order "
            f"of the steps is unknown. {remedy}"
        )
    # A column that looks like a clock may be something else, so it never reorders the rows unless it is named.
    for name in () if "step" in columns else clocks:
        if table.column(name).dtype.kind in "iufM":
            intervals = np.diff(table.times(name)[order])
            if (is_odd := continues & ((intervals <= 0) | _are_gaps(intervals, continues))).any():
                raise UsageError(
                    f"{table.row(order[is_odd.argmax() + 1])} is out of order or follows a gap, according to the "
                    f"column {name!r}. {remedy} If there is none, set `step` to None."
                )
    return order, np.append(~continues, True)


def _by_time(table: _Table, episodes: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    times = table.times(name)
    order = np.lexsort((times, episodes))
    continues, intervals = np.diff(episodes[order]) == 0, np.diff(times[order])
    if (is_repeat := continues & (intervals == 0)).any():
        raise UsageError(
            f"{table.row(order[is_repeat.argmax() + 1])} has the same episode and the same {name!r} as an earlier "
            "row. Delete one of them, or give each episode a label of its own."
        )
    if (is_gap := _are_gaps(intervals, continues)).any():
        warn(
            f"{table.row(order[is_gap.argmax() + 1])} follows a gap in the column {name!r}, which has "
            f"{is_gap.sum():,} gap(s). An episode counts as truncated at each gap. If no rows are missing, use a "
            "column that counts the steps as `step`."
        )
    return order, np.append(~continues | is_gap, True)


def _are_gaps(intervals: np.ndarray, continues: np.ndarray) -> np.ndarray:
    usual = np.quantile(intervals[continues], 0.5, method="lower") if continues.any() else np.inf
    return continues & (intervals > _GAP * usual)
