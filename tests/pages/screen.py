"""What a page run by ``AppTest`` shows."""

import json
from pkgutil import resolve_name

import pandas as pd
from bs4 import BeautifulSoup

from entrain_core.study.jobs import JOBS


def rerun(app, **state):
    """Run the page with these values. AppTest keeps no tab or box open by itself."""
    for key, value in state.items():
        app.session_state[key] = value
    assert not app.run().exception, (state, app.exception[0].message)
    return app


def text_of(app):
    return " ".join(each.value for each in [*app.markdown, *app.caption]).replace("\\", "")


def figures(app):
    """The JSON of each figure on the page."""
    drawn = [each.proto for each in app.get("bidi_component")]
    return [json.loads(each.json)["spec"] for each in drawn if each.component_name == "figure"]


def tables(app):
    """Each table on the page: the data grids, and then those printed as for a paper."""
    found = [each.value.filter(regex="(?<!_opened)$") for each in app.dataframe]  # No buttons.
    for each in app.get("html"):
        for table in BeautifulSoup(each.proto.body, "html.parser").select(".printed table"):
            head, *rows = ([cell.text for cell in row] for row in table.select("tr"))
            found.append(pd.DataFrame(rows, columns=head))
    return found


def start_here(study, name, **arguments):
    """A replacement for ``jobs.start`` that does the job at once, in this process."""
    resolve_name(JOBS[name])(study.live, **arguments)
