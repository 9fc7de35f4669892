"""Base classes that exist for editors and type checkers alone. `make stubs` writes them into _signatures.pyi."""


class _NoBase:
    """Among the bases of a class, it stands for none (PEP 560)."""

    def __mro_entries__(self, bases: tuple[object, ...]) -> tuple[()]:
        return ()


def __getattr__(name: str) -> _NoBase:
    if not name.endswith("Signature"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _NoBase()
