"""The table writer: plain text, Markdown, LaTeX and CSV."""

import csv
import io
import re
from collections.abc import Iterable

from pearl_zoo.utils.text import escape_formula

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "[": "{[}",
    "*": "{*}",
    "-": "-{}",  # LaTeX reads [ and * after a row's end as options, and -- as a dash
}
_LATEX_SPECIAL = r"[\\~^<>&%$#_{}\[*]|-(?=-)"


class Table:
    """A table whose first `text_columns` columns (by default, all) are left-aligned. The rest are right-aligned."""

    def __init__(self, header: Iterable[str], rows: Iterable[Iterable[object]], text_columns: int | None = None):
        self._cells = [list(row) for row in (header, *rows)]
        self._rows = [[one_line(str(cell)) for cell in row] for row in self._cells]
        self._is_text = [text_columns is None or column < text_columns for column in range(len(self._rows[0]))]

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self._rows, strict=True)]
        formats = [f"{'<' if is_text else '>'}{width}" for is_text, width in zip(self._is_text, widths, strict=True)]
        return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in self._rows)

    def markdown(self, *, escape_markup: bool = False) -> str:
        """Return the table as Markdown. With `escape_markup`, any Markdown in the cells is shown literally."""
        escape = escape_markdown if escape_markup else lambda cell: cell.replace("|", r"\|")
        header, *rows = (f"| {' | '.join(map(escape, row))} |" for row in self._rows)
        rule = "".join("|---" if is_text else "|--:" for is_text in self._is_text) + "|"
        return "\n".join([header, rule, *rows])

    def latex(self) -> str:
        header, *rows = (" & ".join(map(_escape_latex, row)) + r" \\" for row in self._rows)
        columns = "".join("l" if is_text else "r" for is_text in self._is_text)
        body = [r"\hline", header, r"\hline", *rows, r"\hline"]
        return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"])

    def csv(self) -> str:
        """Return the table as CSV. Strings that a spreadsheet would run as formulas are prefixed with an apostrophe."""
        text = io.StringIO()
        rows = ([one_line(str(escape_formula(cell))) for cell in row] for row in self._cells)
        csv.writer(text, lineterminator="\n").writerows(rows)
        return text.getvalue().rstrip("\n")


def one_line(text: str) -> str:
    """Escape line breaks, other control characters and undecodable bytes, which a folder name may contain."""
    return re.sub("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", lambda found: repr(found[0])[1:-1], text)


def escape_markdown(text: str) -> str:
    """Return Markdown that shows `text` as it was typed, within a line."""
    return re.sub(r"[\\|*_`<$\[~]|&(?=#?\w+;)", r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    return re.sub(_LATEX_SPECIAL, lambda found: _LATEX.get(found[0], "\\" + found[0]), text)
