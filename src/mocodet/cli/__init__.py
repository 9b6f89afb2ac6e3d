"""The `mocodet` command. Each module in COMMANDS adds a parser, and imports the library when it runs."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from mocodet.cli.options import described
from mocodet.core.errors import InputError

COMMANDS = ["demo", "check", "train", "detect", "evaluate", "rescore", "export", "info", "clean"]
EXAMPLES = """
mocodet demo
mocodet check my-images
mocodet train my-images
mocodet detect --model results/my-images/detector.h5 photo.jpg --draw found
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see `{self.prog} --help`\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 2 for input that cannot be used, and 1 for a failure of the system."""
    if argv is None:  # the process is ours, and a short one should not comb its libraries for garbage
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    parser = _Parser(prog="mocodet", **described("Context-aware object detection on CPUs.", EXAMPLES))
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
    except Exception as error:
        if os.environ.get("MOCODET_DEBUG"):
            raise
        return _fail(f"{type(error).__name__}: {error} (MOCODET_DEBUG=1 shows where)", 1)


def _fail(message: str, status: int) -> int:
    print("mocodet:", *message.splitlines(), file=sys.stderr)
    return status
