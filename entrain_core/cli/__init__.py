"""The ``entrain`` command."""

import io
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from typing import NoReturn

from entrain_core.cli.arguments import make_parser
from entrain_core.errors import InputError, OpenQuestions, explained
from entrain_core.workers import collect_garbage_seldom


def run() -> NoReturn:
    """The command as a process of its own."""
    collect_garbage_seldom()
    sys.exit(main())


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser, commands = make_parser()
    if not words or words[0] not in (*commands, "-h", "--help", "--version"):
        words.insert(0, "open")
    arguments = parser.parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows can't take every name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments.command(arguments)
    except (InputError, OSError) as error:
        print(f"entrain: {_message(error, words)}", file=sys.stderr)
        return 2
    except MemoryError:
        print("entrain: the memory ran out. The same command resumes.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("entrain: stopped. The same command resumes.", file=sys.stderr)
        return 130
    return 0


def _message(error: InputError | OSError, words: list[str]) -> str:
    """What went wrong and, where options would settle it, the command with them."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    if isinstance(error, OpenQuestions):
        command = join(["entrain", *words, *error.arguments])
        return f"{error.found}\nWith the first answer to each, which may be wrong, run:\n{command}"
    if option := re.search(r"--column \w+=NAME", message := explained(error)):
        return f"{message} Fill in and run:\n{join(['entrain', *words])} {option[0]}"
    return message
