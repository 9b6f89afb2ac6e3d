"""The `mocodet` command. Each module in COMMANDS has an `add_parser` that sets `run`."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from mocodet.errors import InputError

COMMANDS = ["detect", "check", "evaluate"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 2 for input that cannot be used, and 1 for a failure of the system."""
    parser = argparse.ArgumentParser(prog="mocodet", description="Context-aware object detection on CPUs.")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"{__name__}.{name}").add_parser(subparsers)
    args = parser.parse_args(argv)
    try:
        return args.run(args) or 0
    except InputError as error:
        return _fail(str(error), 2)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)


def _fail(message: str, status: int) -> int:
    print("mocodet:", *message.splitlines(), file=sys.stderr)
    return status
