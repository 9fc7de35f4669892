"""How scores and commands appear in messages, and text in a spreadsheet."""

import re
import shlex
import subprocess
import sys
from collections.abc import Sequence

# A spreadsheet runs a cell that starts with one of these signs. Text that already has apostrophes before the sign gets
# one more, so that the escape can be undone.
_FORMULA = re.compile(r"'*\s*[-+=@]")


def score_text(mean: float, std: float | None = None) -> str:
    """Format a score with two decimals, or with two significant digits if it is near zero."""
    shown = (f"{x:.2g}" if 0 < abs(x) < 0.1 else f"{x + 0:.2f}" for x in (mean, std) if x is not None)
    return " +/- ".join(shown)


def cost_text(cost: float | None, limit: float | None = None) -> str:
    """Return the words that follow a return in a message, if the episodes had a cost."""
    if cost is None:
        return ""
    return f", cost {score_text(cost)}" + (
        f" (above the limit of {limit:g})" if limit is not None and cost > limit else ""
    )


def command_line(words: Sequence[str]) -> str:
    """Quote a command for this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def escape_formula(cell: object) -> object:
    """Put an apostrophe before a string that a spreadsheet would run as a formula. Other cells are unchanged."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
