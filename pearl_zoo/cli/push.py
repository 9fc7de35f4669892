"""Publish a trained agent on the Hugging Face hub, with a model card."""

import argparse

from pearl_zoo.cli.arguments import add_model_arguments, add_play_arguments, count, load_model, values_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_play_arguments(parser)
    parser.add_argument("--repo-id", required=True, metavar="USER/REPO", help="the repository, made if it is new")
    parser.add_argument("--private", action="store_true", help="publish for you and your organisation alone")
    parser.add_argument("--dry-run", metavar="FOLDER", help="write the same files there, and use no network")
    parser.add_argument("--token", help="in place of HF_TOKEN or `hf auth login`")
    parser.add_argument("-m", "--commit-message", help="the commit's message")
    parser.add_argument("--description", help="plain text for the card")
    parser.add_argument("--license", help="the hub's name for a licence, such as mit")
    parser.add_argument(
        "--n-episodes", "--eval-episodes", type=count, default=20, help="episodes for the score (default: 20)"
    )
    parser.add_argument("--no-video", "--no-render", action="store_true", help="record no replay")
    parser.add_argument(
        "--publish", nargs="+", default=(), metavar="NAME", help="keywords and attributes whose text may be published"
    )
    parser.add_argument("--run-folder", help="the logs for the learning curve, if the model is not in its run's folder")


def run(args: argparse.Namespace) -> None:
    model, origin = load_model(args, needs_env=False)
    print(f"Publishing {origin}", flush=True)
    place = model.push_to_hub(
        args.repo_id,
        args.private,
        n_eval_episodes=args.n_episodes,
        deterministic=not args.stochastic,
        seed=args.seed,
        video=not args.no_video,
        gym_packages=args.gym_packages or (),
        **values_of(args, ("token", "commit_message", "description", "license", "run_folder", "dry_run", "publish")),
    )
    print(f"Published at {place}" if args.dry_run is None else f"Wrote {place}. Nothing was uploaded.")
