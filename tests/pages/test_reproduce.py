"""The lines under each page are run, and must give every figure and table that the page shows."""

import ast
import builtins
import json
import shlex

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from entrain_core import lessons, views
from entrain_core.cli import main
from entrain_core.study.folder import Study
from entrain_core.study.library import sample_study
from entrain_core.study.reviewing import open_reviewer
from entrain_core.style.examples import CASES
from tests.pages.screen import figures, rerun, tables
from tests.report.studies import written_study
from tests.review.studies import accents, other_class, spoken_study, updated

# For each page and study, the choices that lead from one view to the next.
VIEWS = {
    ("overview", "written"): [
        {"overview_tab": "Findings"},
        {"overview_tab": "Against chance", "overview_family": "labels"},
        {"overview_tab": "Between conditions"},
        {"overview_tab": "One measure", "overview_measure": "turn_alignment:bigrams"},
        *({"overview_tab": tab} for tab in ("Agreement", "Table", "As in the paper")),
    ],
    ("corpus", "written"): [{"view": "Conditions and outcomes"}],
    ("outcomes", "written"): [
        *({"outcomes_tab": tab} for tab in ("Effects", "Checks", "Table")),
        {"predictors": ["turn_alignment:bigrams", "turn_alignment:unigrams"]},
        {"outcomes_tab": "Effects"},
    ],
    ("outcomes", "teams"): [{"outcomes_tab": "As in the paper"}],
    ("convergence", "teams"): [
        {"convergence_tab": tab} for tab in ("All teams", "One conversation", "Who follows whom")
    ],
    ("sequences", "written"): [
        {"boxes": "pairs"},
        {"sequences_tab": "The pairs behind it", "rank": 3},
        {"sequences_tab": "Whole conversations"},
    ],
    ("sequences", "spoken"): [{}, {"sequences_tab": "The pairs behind it"}],
    ("intonation", "spoken"): [
        {"sound_view": "spectrogram", "box_intonation": True, "intonation_pause_0.2": 0.05},
        *({"intonation_tab": tab} for tab in ("Dialogue acts", "Classes")),
        {"box_classes": True, "intonation_local_classes_4": 2},
    ],
    ("review", "spoken"): [
        {"review_tab": tab} for tab in ("Classes", "Inventories", "Results", "Agreement", "Log")
    ],
    ("style", "teams"): [
        {"style_tab": "Map", "style_search": "Move the 'boat'"},
        *({"style_tab": tab} for tab in ("Categories", "Stylebook")),
        {"style_tab": "Try a reply", f"style_response_{next(iter(CASES))}": 'It\'s "mine"\\'},
        {"style_tab": "Model and training"},
    ],
    ("conversation", "written"): [
        {"conversation_tab": "Dialogue", "swap": True, "box_scores": True, "utterance": 3},
        {"conversation_tab": "Shared vocabulary"},
    ],
    ("learn", "empty"): [
        {"lesson": tab}
        for tab in (
            "1 Entrainment",
            "2 Contours",
            "3 Sequences",
            "4 Style",
            "5 Chance",
            "6 Following",
            "7 Guess",
        )
    ],
}


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    spoken = spoken_study(tmp_path_factory)
    for reviewer, verdict in (("R1", other_class), ("R2", lambda item: item.machine)):
        reviewer = open_reviewer(spoken, reviewer)
        reviewer.judge(item := accents(reviewer, 2)[0], verdict(item))
    reviewer.judge(item := accents(reviewer, 3)[0], other_class(item))
    reviewer.define("Ours", "local")
    return {
        "written": written_study(tmp_path_factory),
        "spoken": updated(spoken),
        "teams": sample_study(tmp_path_factory.mktemp("samples"), "teams"),
        "empty": Study.create(tmp_path_factory.mktemp("empty")),
    }


@pytest.fixture
def run(monkeypatch):
    """run(lines) gives what they print, and the points of the figures that they show."""

    def outputs(lines):
        printed, drawn = [], []
        monkeypatch.setattr(go.Figure, "show", lambda shown: drawn.append(points(shown.to_json())))
        with monkeypatch.context() as patch:
            patch.setattr(builtins, "print", printed.append)
            exec(lines, {})
        return printed, drawn

    return outputs


def lines_of(app, **choices):
    # Without navigation, a page starts app.py, which draws the box.
    rerun(app, **choices, box_code=True, navigation_ready=False)
    return [each.value for each in app.code]


def points(spec):
    axes = "x", "y", "z", "median"
    return json.dumps([[trace.get(axis) for axis in axes] for trace in json.loads(spec)["data"]])


def is_among(shown, printed):
    """Whether a column on screen is in a printed table. Pages round to one decimal at most."""
    alike = [each for each in printed if isinstance(each, pd.DataFrame) and len(each) == len(shown)]
    columns = [column for table in alike for _, column in table.items()]
    if shown.dtype.kind != "f":
        return any(list(map(str, shown)) == list(map(str, column)) for column in columns)
    numbers = [column for column in columns if column.dtype.kind == "f"]
    return any(np.allclose(shown, column, 0, 0.051, equal_nan=True) for column in numbers)


def assert_only_public_names(lines):
    first, *rest = ast.parse(lines).body
    assert ast.unparse(first) == "import entrain_core"
    public = {"entrain_core.Study"}
    public |= {f"{each.__name__}.{name}" for each in (views, lessons) for name in each.__all__}
    for line in rest:
        call = line.value if isinstance(line, ast.Assign) else line.value.func.value
        assert ast.unparse(call.func) in public
        for keyword in call.keywords:
            ast.literal_eval(keyword.value)


@pytest.mark.parametrize(("page", "study"), VIEWS)
@pytest.mark.slow
def test_the_lines_give_what_is_on_screen(open_page, studies, run, page, study):
    app = open_page(page, studies[study])
    for choices in VIEWS[page, study]:
        printed, drawn = run(lines := lines_of(app, **choices)[0])
        assert_only_public_names(lines)
        on_screen = sorted(map(points, figures(app)))
        if page == "outcomes" and choices != {"outcomes_tab": "Effects"}:
            del drawn[0]  # The headline's regression has a figure that only Effects shows.
        assert printed and sorted(drawn) == on_screen, choices
        for table in tables(app):
            # Beside numbers, a page may reword the labels. A table of text must be the same.
            table = table.drop(columns="Note", errors="ignore")  # Notes become footnotes.
            numbers = table.select_dtypes(float)
            for name, column in (numbers if numbers.size else table).items():
                assert is_among(column, printed), (choices, name)


def test_the_commands_run(open_page, studies, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    analyze, report = map(
        shlex.split, lines_of(open_page("overview", studies["written"]))[1].split("\n")
    )
    assert main([*analyze[1:], "--only", "lexical", "--jobs", "1"]) == main(report[1:]) == 0
    assert (tmp_path / "report.html").is_file()
