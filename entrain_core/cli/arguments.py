"""The commands' options, and their help."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import entrain_core
from entrain_core.cli import commands

_SOURCE = "a file, a folder or a zip"
_DESIGN = (
    ("--condition", "COLUMN", "one of conversations or speakers, or partner_X, same_X or X_mix"),
    ("--outcome", "COLUMN", "one to regress on the measures"),
    ("--covariate", "COLUMN", "one to hold constant"),
    ("--where", "COLUMN=VALUE", "test only this subset"),
    ("--order", "COLUMN=A,B,C", "a condition's levels in order, to test a trend"),
    ("--primary", "MEASURE:FEATURE", "a measure that findings rest on; default: one per question"),
)


def make_parser() -> tuple[argparse.ArgumentParser, list[str]]:
    """The parser, and the commands' names."""
    parser = argparse.ArgumentParser(
        prog="entrain",
        description="Measure how people in conversation come to talk alike. "
        "With no command, `entrain [STUDY]` opens the dashboard.",
    )
    parser.add_argument(
        "--version", action="version", version=f"entrain {entrain_core.__version__}"
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, act: Callable[[argparse.Namespace], None]) -> Callable[..., Any]:
        sub = subparsers.add_parser(name, help=act.__doc__, description=act.__doc__)
        sub.set_defaults(command=act)
        return sub.add_argument

    add = command("open", commands.run_dashboard)
    add("study", nargs="?", type=_path, metavar="STUDY", help="or its zip; default: the last one")
    add("--fresh", action="store_true", help="unpack a zip anew, though it was opened before")
    add("--port", type=_port, metavar="N", help="default: the first free one from 8501")
    add("--no-browser", action="store_true", help="don't open a browser window")
    add("--classroom", action="store_true", help="open to the network: a copy for each visitor")
    add("--address", metavar="IP", help="with --classroom, listen only here; default: everywhere")

    add = command("convert", commands.run_convert)
    add("source", type=_path, metavar="SOURCE", help=_SOURCE)
    add("--out", type=_path, required=True, metavar="FILE.csv")
    _add_reading(add)

    add = command("analyze", commands.run_analyze)
    add("source", type=_path, metavar="SOURCE", help=f"{_SOURCE}; or a study, to update it")
    add("--out", type=_path, required=True, metavar="STUDY")
    add(
        "--only",
        metavar="FAMILY,...",
        help="of intonation, labels, style, lexical, acoustic, timing, features",
    )
    add("--metadata", type=_path, metavar="FILE", help="a table of conditions and outcomes")
    for flag, metavar, text in _DESIGN:
        add(flag, action="append", metavar=metavar, help=f"{text}; may be repeated")
    add("--feature", action="append", metavar="COLUMN", help="numbers to measure as pitch is")
    add("--model", type=_path, metavar="DIR", help="a trained model; default: the bundled one")
    add("--classes", type=_path, metavar="FILE", help="contour classes saved from another study")
    add("--jobs", type=_positive(int), metavar="N", help="processes; default: one per core")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler to run on")
    _add_reading(add)

    add = command("train", commands.run_train)
    add("source", type=_path, metavar="SOURCE", help=f"{_SOURCE}; or a study")
    add("--out", type=_path, required=True, metavar="DIR")
    add(
        "--preset", choices=["default", "paper"], default="default", help="paper: Yu et al.'s sizes"
    )
    add("--no-stylebook", action="store_true", help="leave the stylebook out")
    add(
        "--minutes", type=_positive(float), metavar="N", help="at most; default: 5, paper: no limit"
    )
    add("--from-scratch", action="store_true", help="don't start from the bundled model")
    add("--partner-only", action="store_true", help="leave a speaker's own words out of contexts")
    add("--bpemb", type=_path, metavar="DIR", help="BPEmb vectors, for the paper preset")
    add("--seed", type=_seed, default=0, metavar="N", help="default: 0")
    _add_reading(add)

    add = command("align", commands.run_align)
    add("source", type=_path, metavar="SOURCE", help=f"{_SOURCE}; or a study")
    add("--out", type=_path, required=True, metavar="DIR")
    add("--model", metavar="NAME", help="a CTC model's name or folder; default: one for English")
    add("--transcribe", metavar="SIZE", help="run Whisper: tiny, base, small, ..., or a folder")
    add("--language", metavar="CODE", help="such as en or de; default: recognized")
    add("--redo", action="store_true", help="replace the word times that the source has")
    _add_reading(add)

    add = command("export", commands.run_export)
    add("study", type=_path, metavar="STUDY")
    add("--out", type=_path, required=True, metavar="DIR")
    add("--format", type=str.lower, choices=["textgrid", "eaf"], default="textgrid")
    add("--no-sound", action="store_true", help="don't copy the recordings")

    add = command("review", commands.run_review)
    add("study", type=_path, metavar="STUDY")
    add("files", nargs="*", type=_path, metavar="FILE", help="an edited export, a log, or a folder")
    add("--reviewer", metavar="NAME", help="who made the edits; default: your login name")
    add("--replace", action="store_true", help="undo earlier edits that the files lack")

    add = command("remove", commands.run_remove)
    add("study", type=_path, metavar="STUDY")
    add("names", nargs="*", metavar="CONVERSATION", help="default: those that have left the corpus")

    add = command("relink", commands.run_relink)
    add("study", type=_path, metavar="STUDY")
    add("folder", type=_path, metavar="FOLDER", help="where the recordings are now")

    add = command("report", commands.run_report)
    add("study", type=_path, metavar="STUDY")
    add("--out", type=_path, required=True, metavar="FILE.html")

    add = command("pack", commands.run_pack)
    add("study", type=_path, metavar="STUDY")
    add("--out", type=_path, required=True, metavar="FILE.zip")
    add("--no-sound", action="store_true", help="leave the recordings out")

    return parser, list(subparsers.choices)


def _add_reading(add: Callable[..., Any]) -> None:
    add(
        "--column",
        action="append",
        type=_column,
        metavar="ROLE=NAME",
        help="a column's role, such as speaker=Who or team='Dyad No.'; may be repeated",
    )
    add(
        "--answer",
        action="append",
        type=_answer,
        metavar="TOPIC:SUBJECT=ANSWER",
        help="an answer to a question about the files, as the question gives it",
    )
    add("--skip", action="append", metavar="NAME", help="a file to go on without; may be repeated")
    add(
        "--settings", type=_path, metavar="FILE", help="a settings.toml that says how to read files"
    )


def _column(text: str) -> tuple[str, str]:
    from entrain_core.formats.column_roles import ROLES

    role, _, name = text.partition("=")
    if role.strip().lower() not in ROLES or not name.strip():
        raise argparse.ArgumentTypeError(
            f"found {text}; give ROLE=NAME, with one of {', '.join(ROLES)}"
        )
    return name.strip(), role.strip().lower()


def _answer(text: str) -> tuple[str, str, str]:
    from entrain_core.formats.options import ReadOptions

    topics = [name for name, field in ReadOptions.model_fields.items() if field.default == {}]
    topic, _, rest = text.partition(":")
    subject, _, answer = rest.rpartition("=")
    if topic not in topics or not subject:
        raise argparse.ArgumentTypeError(
            f"found {text}; give TOPIC:SUBJECT=ANSWER, with one of {', '.join(topics)}"
        )
    return topic, subject, answer


def _path(text: str) -> Path:
    """Windows' shells leave a leading ~ as it is, and so do the others after an = or in quotes."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 - the method raises for an unknown user.


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < float("inf"):
            raise argparse.ArgumentTypeError(f"found {text}; give a number above 0")
        return kind(text)

    return number


def _seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**32):
        raise argparse.ArgumentTypeError(f"found {text}; give a whole number from 0 to 4294967295")
    return int(text)


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"found {text}; give a number from 1 to 65535")
    return int(text)
