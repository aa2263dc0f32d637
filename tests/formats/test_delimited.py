import csv
import io

import numpy as np
import pandas as pd
import pytest

from entrain_core.formats.delimited import _is_regular, _regular_sheets, unguard, write_csv
from entrain_core.formats.sheets import sheets_of


def test_text_stays_text_and_reads_back():
    texts = ["=1+1", "'=1", "-so", "'tis", 'a "b",\nc', "\u2003 @x"]
    table = pd.DataFrame(
        {"=name": texts, "n": [-1.0, 0.1, np.nan, 1e-7, 2.0, 1 / 3], "ok": True, "k": 3}
    )
    buffer = io.BytesIO()
    write_csv(table, buffer)
    assert buffer.getvalue().startswith(
        b"'=name,n,ok,k\n'=1+1,-1.0,True,3\n''=1,0.1,True,3\n'-so,,True,3\n'tis,"
    )
    back = pd.read_csv(io.BytesIO(buffer.getvalue()))
    assert unguard(back["'=name"]).tolist() == texts
    assert back["'=name"][5] == "'\u2003 @x"
    assert back.n.equals(table.n)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", ["", "Map game\n\n"])
def test_arrow_reads_a_regular_table_as_the_csv_module_does(separator, title):
    cells = ["", "007", "NA", 'a 5" nail', '"say ""no"""', '"a,;|b"', '" "', "é\xa0", "\xa0", "x "]
    rng = np.random.default_rng(0)
    lines = [separator.join(rng.choice(cells, 3)) if n % 9 else "" for n in range(200)]
    text = title + "\n".join([separator.join(["speaker", "text", ""]), *lines])
    assert _is_regular(text.encode(), separator)
    rows = list(csv.reader(text.split("\n"), delimiter=separator))
    (found,) = _regular_sheets("t", text.encode(), separator, rows[:60])
    pd.testing.assert_frame_equal(found.cells, sheets_of("t", {"": rows})[0].cells)


@pytest.mark.parametrize("row", ['A,"stop" it says', 'A,"open', 'A,"two\nlines"', 'A, "late"'])
def test_arrow_gets_no_text_that_it_would_repair(row):
    assert not _is_regular(f"speaker,text\n{row}\nB,yes\n".encode(), ",")
