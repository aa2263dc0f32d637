import sqlite3
from contextlib import closing

import pytest

from entrain_core.errors import InputError
from entrain_core.speech.word_times import WordTimeStore


@pytest.mark.parametrize(
    "program",
    [
        "DROP TABLE entries; CREATE VIEW entries AS SELECT 'words' kind, 1 model, 1 key, '1' value",
        "CREATE TRIGGER lose AFTER INSERT ON entries BEGIN DELETE FROM entries; END",
    ],
    ids=["view", "trigger"],
)
def test_a_file_that_holds_a_program_is_refused(tmp_path, program):
    store = WordTimeStore(tmp_path / "alignment.sqlite")
    store.put("words", "aligner", {"k": [1]})
    assert store.models() == [("words", "aligner")] and store.get("words") == {"k": [1]}
    with closing(sqlite3.connect(store.file)) as database:
        database.executescript(program)
    for use in (
        store.models,
        lambda: store.get("words"),
        lambda: store.put("text", "a", {"j": 1}),
    ):
        with pytest.raises(InputError, match="more than a table of word times"):
            use()
