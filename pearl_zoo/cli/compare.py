"""Compare the final scores of experiments over their seeds, with intervals."""

import argparse
from pathlib import Path

from pearl_zoo.errors import UsageError
from pearl_zoo.utils.files import write_file

_FORMATS = {".txt": "text", ".md": "markdown", ".csv": "csv", ".tex": "latex"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="FOLDER", help="runs, or folders with runs below them")
    parser.add_argument("--format", choices=_FORMATS.values(), help="default: by the suffix of --output, or text")
    parser.add_argument(
        "--metric", help="final, eval, reward or any logged tag (default: the first that all runs have)"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write the tables there, in place of printing them")


def run(args: argparse.Namespace) -> None:
    from pearl_zoo.experiments.comparison import compare

    file = None if args.output is None else Path(args.output).expanduser()
    if file is not None and (file.suffix.lower() not in _FORMATS or file.name == "progress.csv"):
        raise UsageError(f"--output takes a file of its own that ends in {', '.join(_FORMATS)}, not {file}.")
    kind = args.format or ("text" if file is None else _FORMATS[file.suffix.lower()])
    text = compare(args.folders, args.metric, kind)
    if file is None:
        print(text)
    else:
        write_file(file, text + "\n")
        print(f"Wrote {file}")
