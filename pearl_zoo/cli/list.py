"""List the pretrained agents, with their scores."""

import argparse
import dataclasses
import json

from pearl_zoo.agent.registry import built_in_spelling
from pearl_zoo.errors import NotFoundError
from pearl_zoo.experiments import pretrained


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--algo", help="only this algorithm's agents")
    parser.add_argument("--env", default="", help="only the environments whose id contains this")
    parser.add_argument("--json", action="store_true", help="print the full records as JSON")


def run(args: argparse.Namespace) -> None:
    records = [record for record in pretrained.records() if built_in_spelling(args.algo or record.algo) == record.algo]
    records = sorted((r for r in records if args.env.lower() in r.env.lower()), key=lambda r: r.env.lower())
    if not records:
        raise NotFoundError("No pretrained agent matches. Leave out --algo and --env to see them all.")
    if args.json:
        print(json.dumps([{**dataclasses.asdict(record), "passes": record.passes} for record in records], indent=2))
        return

    from rich.console import Console
    from rich.table import Column, Table

    figures = (Column(header, justify="right") for header in ("Score", "Threshold", "Steps"))
    table = Table("Environment", "Algorithm", *figures, "", box=None, pad_edge=False)
    for record in records:
        goal, agent = record.goal, record.shipped
        remarks = [goal.measure] * (goal.measure != "return") + ["miss"] * (not record.passes)
        table.add_row(
            record.env, record.algo, goal.show(agent.score), goal.show(goal.mark), f"{agent.steps:,}", " ".join(remarks)
        )
    Console(width=120).print(table)  # a narrow terminal must not cut an id short
    print(f"To watch one: pearl-zoo enjoy --algo {records[0].algo} --env {records[0].env}")
