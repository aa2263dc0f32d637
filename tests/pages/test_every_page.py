"""Every page and tab, on the demo and on studies that lack much."""

import subprocess
import sys

import pytest

from entrain_core.bundle import bundled
from entrain_core.study import library
from entrain_core.study.folder import Study
from entrain_core.study.pipeline import analyze
from tests.builders import random_corpus
from tests.pages.screen import figures, rerun

PAGES = sorted(file.stem for file in bundled("pages").glob("[!_]*.py"))
CONTENT = "info", "markdown", "bidi_component", "download_button"
QUICK = {"jobs": 1, "statistics": {"permutations": 999}}
STUDIES = {
    "demo": library.sample_study,
    "text only": lambda folder: analyze(random_corpus(teams=3, utterances=30), folder, **QUICK),
    "one speaker": lambda folder: analyze(random_corpus(1, 20, speakers=1), folder, **QUICK),
    "empty": Study.create,
}
# Prints the modules after Overview's imports, after the first page, and after prefetching.
IMPORTS = """
import sys
import pages.widgets.overview
print(*sys.modules)

from streamlit.testing.v1 import AppTest
assert AppTest.from_file(sys.argv[1], default_timeout=300).run().get("bidi_component")
print(*sys.modules)

from entrain_core.study import library
for sample in library.SAMPLES:
    pages.widgets.prefetch.prepare_all(library.sample_study(library.home(), sample))
print(*sys.modules)
"""


@pytest.fixture(scope="module", params=STUDIES)
def study(request, tmp_path_factory):
    return STUDIES[request.param](tmp_path_factory.mktemp("study"))


@pytest.mark.parametrize("name", PAGES)
def test_a_page_shows_an_answer_or_says_what_to_add(open_page, study, name):
    app = open_page(name, study)
    assert app.header[0].value == name.title()
    if study.path.name == library.SAMPLES["demo"] and name not in ("corpus", "review"):
        assert figures(app)
    key = "view" if name == "corpus" else f"{name}_tab"
    for tab in [None, *(tab.label for tab in app.tabs)]:
        if tab:
            rerun(app, **{key: tab})
        assert not app.error, (tab, app.error[0].value)
        assert not [each for each in app.info if "not computed" in each.value], tab
        assert app.main.caption[1:] or any(app.main.get(kind) for kind in CONTENT), tab


@pytest.mark.slow
def test_neither_the_first_page_nor_prefetching_loads_a_heavy_library():
    command = [sys.executable, "-c", IMPORTS, bundled("app.py")]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    imported, drawn, prefetched = (set(line.split()) for line in printed.splitlines())
    assert "scipy" not in imported
    assert not drawn & {"torch", "umap", "sklearn", "statsmodels", "transformers"}
    assert "pages.widgets.learn" in prefetched and not prefetched & {"torch", "umap"}
