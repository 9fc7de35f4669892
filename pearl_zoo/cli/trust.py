"""Allow a run folder or a download to import the modules, and use the paths, that its config.yml names."""

import argparse
from pathlib import Path

from pearl_zoo.experiments.runs.folders import runs_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="FOLDER", help="runs, or folders with runs below them")
    parser.add_argument("--dry-run", action="store_true", help="list what each asks for, and allow nothing")


def run(args: argparse.Namespace) -> None:
    from pearl_zoo.experiments.config import consent

    for found in (found for folder in args.folders for found in runs_in(Path(folder).expanduser())):
        requests = consent.requests_of_run(found.config_file)
        if not args.dry_run:
            consent.allow(found.folder, requests, keeps_earlier=True)
        verb = "asks to" if args.dry_run else "may now"
        print(f"{found.folder} {verb}:" if requests else f"{found.folder} needs no consent.")
        for request in requests:
            print(f"  {request}")
