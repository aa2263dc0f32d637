import pandas as pd

from entrain_core.digest import digest


def test_fingerprints_tell_inputs_apart(tmp_path):
    table = pd.DataFrame({"a": [1, 2]})
    values = [["ab"], ["a", "b"], [["a"], "b"], 1, "1", 1.5, None, table, table[::-1], table + 1]
    assert len({digest(value) for value in values}) == len(values)
    cells = [["ab", ""], ["a", "b"], ["ab", None], [None, "ab"], [], ["é", "b"]]
    texts = [pd.Series(each, dtype="str") for each in cells]
    assert len({digest(each) for each in texts}) == len(texts)
    assert digest(pd.concat([texts[1][:1], texts[5][1:]])) == digest(texts[1])
    file = tmp_path / "list.txt"
    file.write_text("a")
    before = digest(file)
    file.write_text("ab")
    assert digest(file) != before
