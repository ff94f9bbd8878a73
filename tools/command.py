"""The command line that the recipe's steps share."""

import argparse
from collections.abc import Callable
from pathlib import Path


def run(step: Callable[..., None], description: str, **options: dict) -> None:
    """Call a step with the two folders, and with any options of its own."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the development data")
    parser.add_argument("build", type=Path, help="folder for the recipe's files")
    for name, settings in options.items():
        parser.add_argument(f"--{name}", **settings)
    arguments = parser.parse_args()
    arguments.build.mkdir(parents=True, exist_ok=True)
    step(**vars(arguments))
