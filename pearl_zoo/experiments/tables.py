"""The table writer: plain text, Markdown, LaTeX and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}


class Table:
    """The first `text_columns` columns, by default all, are aligned left. The others hold numbers."""

    def __init__(self, header: Iterable[str], rows: Iterable[Iterable[object]], text_columns: int | None = None):
        self._rows = [list(map(str, row)) for row in (header, *rows)]
        self._is_text = [text_columns is None or column < text_columns for column in range(len(self._rows[0]))]

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self._rows, strict=True)]
        formats = [f"{'<' if is_text else '>'}{width}" for is_text, width in zip(self._is_text, widths, strict=True)]
        return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in self._rows)

    def markdown(self, *, escape_markup: bool = False) -> str:
        """The cells may hold Markdown, unless `escape_markup` makes them appear as they were typed."""
        special = r"[\\|*_`<$\[]" if escape_markup else r"\|"
        header, *rows = (f"| {' | '.join(_escaped(row, special))} |" for row in self._rows)
        rule = "".join("|---" if is_text else "|--:" for is_text in self._is_text) + "|"
        return "\n".join([header, rule, *rows])

    def latex(self) -> str:
        header, *rows = (" & ".join(_escaped(row, r"[\\~^<>&%$#_{}]", _LATEX)) + r" \\" for row in self._rows)
        columns = "".join("l" if is_text else "r" for is_text in self._is_text)
        body = [r"\hline", header, r"\hline", *rows, r"\hline"]
        return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"])

    def csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(self._rows)
        return text.getvalue().rstrip("\n")


def _escaped(cells: Sequence[str], special: str, replacements: dict[str, str] | None = None) -> list[str]:
    """Put a backslash before each special character that has no replacement of its own."""
    return [re.sub(special, lambda found: (replacements or {}).get(found[0], "\\" + found[0]), cell) for cell in cells]
