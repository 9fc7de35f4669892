"""How scores appear in messages."""


def score_text(mean: float, spread: float | None = None) -> str:
    """Two decimals, or two digits for a score near zero, as a search's is close to its optimum."""
    shown = (f"{x:.2g}" if 0 < abs(x) < 0.1 else f"{x + 0:.2f}" for x in (mean, spread) if x is not None)
    return " +/- ".join(shown)
