"""The `tfrec` command. Nothing heavy is imported until the flags are known to be sound."""

import pkgutil
import sys
from collections.abc import Sequence

from tfrec.base.registry import find_installed
from tfrec.cli import commands, locks
from tfrec.cli.parsing import help_text, parse
from tfrec.cli.process import prepare_process
from tfrec.cli.streams import plain_data_warnings, plain_log, unbreakable_printing
from tfrec.errors import InputError, TfrecError


def _run(arguments: Sequence[str]) -> None:
    find_installed()
    if not arguments or arguments[0] in ("--help", "-h", "help"):
        lines = (f"  {name:<10} {commands.command(name).summary}" for name in commands.names())
        print("Usage: tfrec COMMAND [flags]. `tfrec COMMAND --help` lists the flags.", *lines, sep="\n")
        return
    name, *rest = arguments
    if name not in commands.names():
        raise InputError(f"there is no command {name!r}; there are {', '.join(commands.names())}")
    command = commands.command(name)
    if {"--help", "--helpfull", "--helpshort", "-h"} & set(rest):
        print(help_text(name, command, rest))
        return
    call = parse(name, command, rest)
    prepare_process()
    function = pkgutil.resolve_name(f"tfrec.cli.{command.function}")
    try:
        with plain_data_warnings(), plain_log():
            function(call)
    finally:
        locks.release()


@unbreakable_printing()
def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except (TfrecError, OSError, MemoryError) as error:
        print(f"error: {error or type(error).__name__}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\ninterrupted; --resume=RUN_DIR goes on with a training run", file=sys.stderr)
        return 130
    return 0
