"""The manual's commands and snippets run, and what it names exists.

Each page's blocks run in order, in a folder with the example files that the manual speaks of.
The lines that install are run by ``.ci/run`` and ``scripts/check_install.py``.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pandas as pd
import plotly.graph_objects as go
import pytest

import entrain_core
from benchmarks.recorded_corpus import write_recorded
from entrain_core import launcher
from entrain_core.cli import main
from entrain_core.cli.arguments import make_parser
from entrain_core.speech.alignment import ENGLISH_MODEL
from entrain_core.study.reviewing import open_reviewer
from scripts import make_demo
from scripts.check_install import installs_in_manual

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    source = write_recorded(folder / "recordings", conversations=8, utterances=16)
    pd.read_csv(source / "conversations.csv").to_excel(folder / "survey.xlsx", index=False)
    return folder


@pytest.fixture
def workplace(examples, monkeypatch):
    """The examples with their study, analyzed once and put back after each page."""
    monkeypatch.chdir(examples)
    study, spare = examples / "my-study", examples / "spare"
    if not spare.exists():
        design = ["--condition", "game", "--outcome", "score"]
        assert main(["analyze", "recordings", "--out", "my-study", "--jobs", "1", *design]) == 0
        shutil.copytree(study, spare)
        shutil.copytree("recordings", "moved/recordings")
        reviewer = open_reviewer(entrain_core.Study(shutil.copytree(study, "colleague")), "R2")
        reviewer.note(reviewer.look(2).items[0], "a note")
    shutil.rmtree(study)
    shutil.copytree(spare, study)

    # Servers have browser tests of their own. SLURM's place is taken by a cluster on loopback.
    monkeypatch.setattr(launcher, "launch", lambda *arguments, **options: None)
    monkeypatch.setattr("pages.classroom.server.serve", lambda *arguments: None)
    monkeypatch.setattr(go.Figure, "show", go.Figure.to_json)
    monkeypatch.setitem(sys.modules, "dask_jobqueue", SimpleNamespace(SLURMCluster=local_cluster))


@contextmanager
def local_cluster(**resources):
    """A cluster, and a change to the study that leaves it something to do."""
    from distributed import LocalCluster

    study = entrain_core.Study("my-study")
    study.change_settings(
        intonation={"pitch_floor": (study.settings.intonation.pitch_floor or 60) + 1}
    )
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
        yield SimpleNamespace(scheduler_address=cluster.scheduler_address, scale=lambda jobs: None)
        assert cluster.scheduler.transition_counter > 0, "No task reached the cluster"


def run_line(line, tmp_path):
    match shlex.split(line, comments=True):
        case ["entrain", *words, "--scheduler", _]:
            with local_cluster() as cluster:
                assert main([*words, "--scheduler", cluster.scheduler_address]) == 0, line
        case ["entrain", *words]:
            assert main(words) == 0, line
        case ["pip", "install", wanted]:
            assert wanted in installs_in_manual()
        case ["python", "-m", "scripts.make_demo"]:
            # The spoken sample takes an extra, two voices and minutes.
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(sys, "argv", ["make_demo", "--only", "teams", "--out", str(tmp_path)])
                make_demo.main()
            assert (tmp_path / "teams" / "utterances.csv").is_file()
        case ["hf", "download", *words, folder]:
            # Only CI may go online, and it fetches only the model's smallest file.
            online = bool(os.environ.get("CI"))
            hf = shutil.which("hf", path=Path(sys.executable).parent)
            little = ["--include", "config.json"] if online else ["--help"]
            subprocess.run([hf, "download", *words, folder, *little], check=True)
            assert Path(folder, "config.json").is_file() == online
        case ["python3", "-m", "venv", *_]:
            # CI itself runs the set-up, by the very line that the README gives.
            ci = (ROOT / ".ci" / "run").read_text(encoding="utf-8")
            assert line.replace("/entrain", "/pytest -n 2") in ci
        case _:
            pytest.fail(f"This test can't run {line!r}")


def run_block(language, text, tmp_path):
    match language:
        case "sh":
            for line in text.splitlines():
                run_line(line, tmp_path)
        case "python":
            exec(text, {"__name__": "__main__"})
        case "toml":
            assert entrain_core.Settings.parse(text.encode(), tmp_path) != entrain_core.Settings()
        case "csv":
            (tmp_path / f"table{len(text)}.csv").write_text(text, encoding="utf-8")
            corpus = entrain_core.read_corpus(tmp_path)
            assert set(text.split()[0].split(",")) <= {*corpus.utterances, *corpus.conversations}
        case "r":  # R is no dependency, so without lmerTest the block is not run.
            guarded = f'if (requireNamespace("lmerTest", quietly = TRUE)) {{\n{text}}}'
            if rscript := shutil.which("Rscript"):
                subprocess.run([rscript, "-"], input=guarded, text=True, check=True)
        case "text":
            for link in re.findall(r"http://localhost\S+", text):
                assert (ROOT / "pages" / f"{urlsplit(link).path[1:]}.py").exists()
        case _:
            pytest.fail(f"A block needs a language that this test knows: {text}")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.stem)
def test_the_commands_and_snippets_run(page, workplace, tmp_path, model_folder):
    if any("entrain align" in text for _, text in blocks(page)):
        model_folder(ENGLISH_MODEL)
    for language, text in blocks(page):
        run_block(language, text, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_files_and_modules_exist(page):
    text = page.read_text(encoding="utf-8")
    links = [page.parent / target for target in re.findall(r"\]\((?!http|#)([^)#]+)", text)]
    folders = "entrain_core|tests|benchmarks|scripts|assets|pages"
    files = [
        ROOT / name for name in re.findall(rf"(?:`|pytest )((?:{folders})/[\w./-]*)[` ]", text)
    ]
    assert [path for path in links + files if not path.exists()] == []
    modules = re.findall(r"\b(?:benchmarks|scripts)(?:\.[a-z_]+)+", text)
    assert [name for name in modules if not find_spec(name)] == []


def anchors(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)
    titles = re.findall(r"^#+ (.+)", text, re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_lead_to_headings(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text(encoding="utf-8"))
    targets = [(page.parent / (file or page.name), anchor) for file, anchor in links]
    assert [(file, anchor) for file, anchor in targets if anchor not in anchors(file)] == []


def test_the_commands_in_sentences_and_tables_are_accepted():
    parser, _ = make_parser()
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    lines = re.findall(r"`entrain (\w+ [^`]*--out [^`]*)`", text)
    assert len(lines) > 5
    for line in lines:
        assert parser.parse_args(re.sub(r"[][]", "", line).split()).out


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
