"""Killed or out of disk at any write, a study opens and the same command finishes the work.

A few seeded points run by default. FAULT_POINTS=1000 runs them all. Real kills are a quarter as
many.
"""

import errno
import io
import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.recorded_corpus import write_recorded
from entrain_core import InputError, Study, analyze, disk
from entrain_core.study import copies, parquet
from entrain_core.study.ingest import PendingImport
from tests.conftest import ROOT
from tests.formats.samples import table, write, zipped
from tests.study import faults
from tests.study.faults import at_each_write
from tests.study.recorded import FAMILIES, command, copied, edit, exported, template

POINTS = int(os.environ.get("FAULT_POINTS", "2"))
ONLY = ["intonation", "labels"]


class Work:
    """A command on a study that starts as a copy of ``before``, and its undisturbed results."""

    def __init__(self, source, before, folder):
        self.source, self.before, self.takes_room = source, before, []
        with at_each_write(self.prepare(folder), self.takes_room.append):
            assert self.run(folder) == 0
        self.expected = exported(folder)

    def prepare(self, folder):
        return shutil.copytree(self.before, folder)

    def run(self, folder):
        return command(self.source, folder, only=ONLY)

    def points(self, seed, among, most=POINTS):
        """One from each stretch of the work."""
        among, rng = list(among), random.Random(seed)
        count = min(most, len(among))
        edges = [len(among) * n // count for n in range(count + 1)]
        return [rng.choice(among[edges[n] : edges[n + 1]]) for n in range(count)]

    def check_resumes(self, folder):
        if (folder / "study.json").exists() and not (study := Study(folder)).is_empty:
            assert len(study.utterances) == 12
            for family in study.families:
                assert parquet.is_whole(study.folder_of(family))
        assert self.run(folder) == 0
        assert exported(folder) == self.expected
        assert not list(folder.glob(f"*/**/{disk.PARTIAL}*"))


@pytest.fixture(scope="module", params=["a new study from a zip", "an edited transcript"])
def work(request, tmp_path_factory):
    base = tmp_path_factory.mktemp("faults")
    source = write_recorded(base / "source", conversations=2, utterances=6)
    (before := base / "before").mkdir()
    if "zip" in request.param:
        source = shutil.make_archive(source, "zip", source)
    else:
        assert command(source, before, only=ONLY) == 0
        edit(source / "talk000.TextGrid", "moon", "moons")
    return Work(source, before, base / "undisturbed")


def test_a_kill_loses_nothing(work, tmp_path):
    """A copy of the folder at one moment is what a kill at that moment leaves."""
    points, passed = work.points(1, range(len(work.takes_room))), []
    folder = work.prepare(tmp_path / "study")

    def copy(takes_room):
        if len(passed) in points:
            shutil.copytree(folder, tmp_path / f"killed-{len(passed)}")
        passed.append(takes_room)

    with at_each_write(folder, copy):
        work.run(folder)
    for point in points:
        work.check_resumes(tmp_path / f"killed-{point}")


def test_a_process_that_is_really_killed_loses_nothing(work, tmp_path):
    """It runs on while the signal is under way, so it dies somewhere after the point."""
    for point in work.points(3, range(len(work.takes_room)), max(POINTS // 4, 1)):
        folder = work.prepare(tmp_path / f"killed-{point}")
        words = [sys.executable, "-m", faults.__name__, work.source, folder, ",".join(ONLY)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(words, cwd=ROOT, **pipes) as process:
            passed = process.stdout.read(point + 1)
            process.kill()
        assert passed == b"." * (point + 1) and process.returncode != 0
        work.check_resumes(folder)


def test_a_full_disk_loses_nothing(work, tmp_path, capsys):
    for point in work.points(2, range(sum(work.takes_room))):
        folder, room = work.prepare(tmp_path / f"full-{point}"), [None] * point

        def fill(takes_room, room=room):
            if takes_room and not room:
                raise OSError(errno.ENOSPC, "No space left on device")
            del room[:takes_room]

        with at_each_write(folder, fill):
            assert work.run(folder) == 2
        assert "No space left on the disk. Free some" in capsys.readouterr().err
        work.check_resumes(folder)


def test_tables_are_on_the_disk_before_the_index_names_them(tmp_path, monkeypatch):
    flushed, commits, replace = set(), [], os.replace

    def checked(old, new):
        if new.name == "study.json":
            named = [*tmp_path.glob("s/corpus/*/*"), *tmp_path.glob("s/results/tables/*/*"), old]
            commits.append({file.stat().st_ino for file in named} <= flushed)
        replace(old, new)

    monkeypatch.setattr(os, "fsync", lambda handle: flushed.add(os.fstat(handle).st_ino))
    monkeypatch.setattr(os, "replace", checked)
    assert command(write_recorded(tmp_path / "in", 2, 6), tmp_path / "s", only=["labels"]) == 0
    assert commits == [True] * 4


@pytest.mark.parametrize("names", [["t.csv"], ["t.zip"], ["t.zip", "u.csv"]])
def test_uploads_are_on_the_disk_before_the_corpus_is_stored(names, tmp_path, monkeypatch):
    attempt, flushed, at_saving = PendingImport.on(Study.create(tmp_path)), set(), []
    monkeypatch.setattr(os, "fsync", lambda handle: flushed.add(os.fstat(handle).st_ino))
    monkeypatch.setattr(Study, "save_corpus", lambda *_: at_saving.extend(flushed))
    monkeypatch.setattr(copies, "remove_unused", lambda study: None)
    content = {".csv": table().encode(), ".zip": zipped({"t.csv": table()})}
    attempt.add_uploads([(name, io.BytesIO(content[name[1:]])) for name in names])
    assert attempt.run()
    kept = {file.stat().st_ino for file in tmp_path.glob("sources/**/*.*")}
    assert kept and kept <= set(at_saving)


def test_a_file_that_a_reader_holds_is_replaced_once_it_is_free(tmp_path, monkeypatch):
    refusals, replace = [PermissionError] * 2, os.replace

    def as_on_windows(old, new):
        if refusals:
            raise refusals.pop()
        replace(old, new)

    monkeypatch.setattr(os, "replace", as_on_windows)
    disk.write_text(tmp_path / "study.json", "new")
    assert (tmp_path / "study.json").read_text() == "new"


@pytest.mark.slow
def test_damaged_tables_are_named_and_the_same_command_mends_them(tmp_path_factory, tmp_path):
    source, study = copied(tmp_path_factory, tmp_path)
    expected = exported(study)
    damages = (
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:30] + b"rot" + file.read_bytes()[33:]),
        lambda file: file.unlink(),
    )
    for number, folder in enumerate(sorted({file.parent for file in study.rglob("*.parquet")})):
        damages[number % 3](min(folder.glob("*.parquet")))
    next(study.glob("corpus/*/words.parquet")).write_bytes(b"PAR1")
    (study / "results" / "tests.csv").unlink()
    study = study.rename(tmp_path / "not read yet")
    with pytest.raises(InputError, match=r"parquet: This stored table is damaged.*analyze"):
        _ = Study(study).corpus
    assert command(source, study) == 0
    assert exported(study) == expected


def test_deleted_results_are_no_longer_current(tmp_path_factory, tmp_path):
    _, study = copied(tmp_path_factory, tmp_path)
    shutil.rmtree(study / "results")
    assert Study(study).families == []


@pytest.mark.slow
def test_two_commands_at_once_leave_one_whole_study(tmp_path_factory, tmp_path):
    source, expected = template(tmp_path_factory.getbasetemp())
    words = [sys.executable, "-m", "entrain_core", "analyze", source, "--out", tmp_path / "new"]
    words += ["--only", ",".join(FAMILIES), "--condition", "game", "--jobs", "1"]
    both = [subprocess.Popen(words, stderr=subprocess.PIPE) for _ in range(2)]
    for process in both:
        said = process.communicate()[1]
        assert process.returncode == 0 or b"Another analysis" in said, said
    assert exported(tmp_path / "new") == exported(expected)


def test_a_second_command_is_refused_before_it_touches_the_first_ones_files(tmp_path, capsys):
    write(tmp_path, {"t.zip": zipped({"t.csv": table()}), "u.zip": zipped({"u.csv": table()})})
    out = tmp_path / "study"
    study = analyze(tmp_path / "t.zip", out, only=[])
    with study.analyzing(), ThreadPoolExecutor(1) as other:
        before = sorted(out.rglob("*"))
        assert other.submit(command, tmp_path / "u.zip", out).result() == 2
        assert "Another analysis" in capsys.readouterr().err
        assert sorted(out.rglob("*")) == before
    assert Study(out).manifest.sources == [str(tmp_path / "t.zip")]
