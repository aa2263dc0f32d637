"""What each command does. Each is a call of the public API, and what is printed about it."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import entrain_core
from entrain_core.errors import InputError
from entrain_core.options import Progress
from entrain_core.wording import counted, some

if TYPE_CHECKING:
    from entrain_core.corpus.checks import Finding
    from entrain_core.formats.import_report import ImportReport
    from entrain_core.study.folder import Study

Arguments = argparse.Namespace


def run_dashboard(arguments: Arguments) -> None:
    """Open the dashboard."""
    from entrain_core.launcher import launch, resolve_in_dashboard

    if arguments.address and not arguments.classroom:
        raise InputError("Only a classroom listens on another address", "Add --classroom.")
    path = None
    if arguments.study and arguments.study.is_file():
        from entrain_core.study.unpacking import OPENED_BEFORE, earlier_copy

        if not arguments.fresh and earlier_copy(arguments.study):
            print(
                f"Note: {OPENED_BEFORE} For the study as it was sent, add --fresh.", file=sys.stderr
            )
        path = entrain_core.unpack(arguments.study, fresh=arguments.fresh).path
        print(f"The study is unpacked in {path}")
    elif arguments.study:
        path = entrain_core.Study(arguments.study).path
    if arguments.classroom:
        serve = resolve_in_dashboard("pages.classroom.server:serve")
        serve(path, arguments.address or "0.0.0.0", arguments.port)
    else:
        launch(path, arguments.port, browser=not arguments.no_browser)


def run_convert(arguments: Arguments) -> None:
    """Write a corpus's utterances as one table."""
    from entrain_core.corpus.checks import check_corpus

    report = _import_report(arguments)
    corpus = entrain_core.convert(arguments.source, arguments.out, report=report)
    _warn([*report.findings, *check_corpus(corpus)])
    print(f"Wrote {len(corpus.utterances):,} utterances to {arguments.out}")


def run_analyze(arguments: Arguments) -> None:
    """Measure entrainment in a corpus, and store the results in a study."""
    from entrain_core.study.trusted_paths import original

    given = {
        "features": arguments.feature,
        "intonation": arguments.classes and {"saved_classes": arguments.classes.resolve()},
        "style": arguments.model and {"model": arguments.model.resolve()},
        "reading": _import_report(arguments, arguments.out).reading,
    }
    with _progress_bar() as progress:
        study = entrain_core.analyze(
            arguments.source,
            arguments.out,
            metadata=arguments.metadata,
            only=arguments.only,
            jobs=arguments.jobs,
            scheduler=arguments.scheduler,
            progress=progress,
            **_design(arguments),
            **{name: value for name, value in given.items() if value},
        )
    _warn(entrain_core.findings(study))
    if not arguments.metadata:
        for table in filter(os.path.isabs, study.manifest.tables):
            print(f"Note: The study's metadata is from {original(table)}.", file=sys.stderr)
    _warn_if_outdated(study)
    print(f"Results: {study.path / 'results'}")


def _design(arguments: Arguments) -> dict[str, Any]:
    """The parts of the design that are given. Each replaces the study's, and "" clears it."""
    design = {
        "conditions": arguments.condition,
        "outcomes": arguments.outcome,
        "covariates": arguments.covariate,
        "primary": arguments.primary,
    }
    for name in ("where", "order"):
        if (given := getattr(arguments, name)) is not None:
            design[name] = {}
            for text in filter(None, given):
                column, _, value = text.partition("=")
                if not (column and value):
                    raise InputError(f"--{name} has {text!r}", "Write it as COLUMN=VALUE.")
                values = value.split(",") if name == "order" else [value]
                design[name].setdefault(column, []).extend(values)
    return {name: value for name, value in design.items() if value is not None}


def run_train(arguments: Arguments) -> None:
    """Train a stylebook model on a corpus."""
    with _progress_bar() as progress:
        trained = entrain_core.train(
            arguments.source,
            arguments.out,
            preset=arguments.preset,
            minutes=arguments.minutes,
            bpemb=arguments.bpemb,
            report=_import_report(arguments),
            progress=progress,
            stylebook=not arguments.no_stylebook,
            pretrained=arguments.preset == "default" and not arguments.from_scratch,
            partner_only=arguments.partner_only,
            seed=arguments.seed,
        )
    print(f"{trained}\nModel: {arguments.out}")


def run_align(arguments: Arguments) -> None:
    """Time the words in recordings, and write TextGrids. The first run downloads the model."""
    from entrain_core.speech import completion, status

    report = _import_report(arguments)
    with _progress_bar() as bar:

        def progress(message: str, fraction: float, /, **details: Any) -> None:
            if "plan" in details:
                _warn(report.findings)
                print(details["plan"], file=sys.stderr)
            bar(message, fraction)

        corpus = entrain_core.align(
            arguments.source,
            arguments.out,
            model=arguments.model or completion.ENGLISH_MODEL,
            transcribe=arguments.transcribe,
            language=arguments.language,
            redo=arguments.redo,
            report=report,
            progress=progress,
        )
    print(*status.report(corpus), f"TextGrids: {arguments.out}", sep="\n")


def run_export(arguments: Arguments) -> None:
    """Write a study's annotations for Praat or ELAN, with the reviews applied."""
    from entrain_core.review.export import NO_CONTOURS

    study, sound = entrain_core.Study(arguments.study), not arguments.no_sound
    with _progress_bar() as bar:
        entrain_core.export(
            study, arguments.out, format=arguments.format, sound=sound, progress=bar
        )
    if entrain_core.open_reviewer(study).awaits_analysis:
        print(f"Warning: {NO_CONTOURS} Run `entrain analyze` first.", file=sys.stderr)
    elif "intonation" in study.unreviewed.outdated:
        _warn_if_outdated(study)
    print(f"Wrote {counted(len(study.corpus.conversations), 'conversation')} to {arguments.out}")


def run_review(arguments: Arguments) -> None:
    """Take in edits to exported files and colleagues' logs, and say how much is reviewed."""
    study = entrain_core.Study(arguments.study)
    if arguments.files:
        receipt = entrain_core.import_reviews(
            study, arguments.files, arguments.reviewer, replace=arguments.replace
        )
        for title, lines in receipt.lists.items():
            print(title, *lines, sep="\n  ", file=sys.stderr)
        print(receipt.sentence)
    print(entrain_core.review_extent(study).sentence or "Nothing is reviewed yet.")
    _warn_if_outdated(study)


def run_remove(arguments: Arguments) -> None:
    """Erase conversations from a study for good, as when a participant withdraws."""
    study = entrain_core.Study(arguments.study)
    for holder in entrain_core.remove_conversations(study, arguments.names):
        print(f"Warning: The removed data is still in {holder}.", file=sys.stderr)
    print(f"The study now has {counted(len(study.corpus.conversations), 'conversation')}.")
    if not study.families:
        print(study.how_to_update)


def run_relink(arguments: Arguments) -> None:
    """Point a study at its recordings after their folder has moved."""
    study = entrain_core.Study(arguments.study)
    print(entrain_core.relink(study, arguments.folder))
    _warn_if_outdated(study)


def run_report(arguments: Arguments) -> None:
    """Write a study's figures, tests and methods as one HTML file."""
    study = entrain_core.Study(arguments.study)
    print(f"Report: {entrain_core.write_report(study, arguments.out)}")
    _warn_if_outdated(study)


def run_pack(arguments: Arguments) -> None:
    """Write a study as a zip, which `entrain FILE.zip` opens on another computer."""
    study, sound = entrain_core.Study(arguments.study), not arguments.no_sound
    with _progress_bar() as progress:
        missing = entrain_core.pack(study, arguments.out, sound=sound, progress=progress)
    if missing:
        left_out = "missing, or not chosen for this study, so not in the zip"
        print(f"Warning: {left_out}: {some(missing)}", file=sys.stderr)
    _warn_if_outdated(study)
    print(f"Study: {arguments.out}")


def _import_report(arguments: Arguments, out: Path | None = None) -> "ImportReport":
    """With the corrections in ``--settings``, or else the study's, and those of the options."""
    from entrain_core.study.corpus_input import study_at

    if arguments.settings:
        settings = entrain_core.Settings.parse(arguments.settings.read_bytes(), arguments.settings)
    else:
        study = study_at(out) if out else None
        settings = study.stored_settings if study else entrain_core.Settings()
    reading = settings.reading.model_dump()
    reading["skip"] = tuple(dict.fromkeys([*reading["skip"], *(arguments.skip or ())]))
    for topic, subject, answer in arguments.answer or ():
        reading[topic][subject] = answer
    if given := dict(arguments.column or ()):
        from entrain_core.formats.reading import check_columns_exist

        paths = [arguments.source, *filter(None, [getattr(arguments, "metadata", None)])]
        for known in filter(None, [study_at(arguments.source), study_at(out) if out else None]):
            paths += [known.path / place for place in known.manifest.places]
        if arguments.source.exists():
            check_columns_exist(list(given), [p for p in paths if p.exists() and not study_at(p)])
        # The options take the place of what was said of these columns, and of the conversation.
        replaced = {"conversation"} & set(given.values())
        reading["columns"] = {
            key: role
            for key, role in reading["columns"].items()
            if key.rpartition(": ")[2] not in given and role not in replaced
        } | given
    return entrain_core.ImportReport(entrain_core.ReadOptions(**reading))


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, and nothing in a pipe or a log."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar:20}| {elapsed} {desc}"
    with tqdm(total=1.0, bar_format=layout, disable=None, leave=False, miniters=0) as bar:

        def progress(message: str, fraction: float, /, **details: Any) -> None:
            if bar.disable:
                return
            bar.set_description_str(message, refresh=message != bar.desc)
            bar.update(min(fraction, 1.0) - bar.n)

        yield progress


def _warn_if_outdated(study: "Study") -> None:
    if outdated := study.outdated_notice():
        print(f"Warning: {outdated} {study.how_to_update}", file=sys.stderr)


def _warn(findings: Iterable["Finding"]) -> None:
    for finding in findings:
        print(f"{'Warning' if finding.warning else 'Note'}: {finding.message}", file=sys.stderr)
