"""Oversized, misleading and damaged files give a message: no traceback, hang or stray write."""

import random
import subprocess
import sys
import zipfile

import pytest

from entrain_core import limits, read_corpus
from entrain_core.errors import InputError
from entrain_core.formats.files import list_files
from entrain_core.formats.opening import READERS
from tests.formats import samples
from tests.formats.samples import clean, table, write, zipped

FORMATS = samples.every_format() | {
    "log.txt": "13/02/24, 9:15 PM - Ann: go\nleft\n14/02/24, 9:16 AM - Bo: yes\n" * 2,
    "t.ctm": "t 1 0 0.5 go\nt 2 0.5 0.5 yes\n",
    "t.rttm": "SPEAKER t 1 0 1 <NA> <NA> kim <NA> <NA>\n",
    "t.A.words.xml": '<r><w nite:id="w0" starttime="1" endtime="2">Hi</w></r>',
}
SCRAPS = [b"", b'"', b"\n", b"-", b"9" * 12, b"1e999", b"\xff", b"\0", b"[{", b":", b"\t", b","]
CAPPED = """
import sys
from entrain_core import InputError, read_corpus
if sys.platform == "linux":  # Elsewhere, only the messages are checked.
    import resource
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        print(read_corpus(path))
    except InputError as error:
        print(" ".join(str(error).split()))
"""


def damaged(content, rng):
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 3)):
        at, length = rng.randrange(len(data) + 1), rng.randint(1, 12)
        data[at : rng.choice([at, at + length, at + length, len(data)])] = rng.choice(SCRAPS)
    return bytes(data)


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_file_gives_a_corpus_or_a_message(tmp_path, name):
    rng = random.Random(name)
    for _ in range(10):
        try:
            said = read_corpus(
                write(tmp_path, {name: damaged(FORMATS[name], rng)}) / name
            ).utterances
        except InputError as error:
            assert name in str(error) or "t.csv" in str(error)
        else:
            assert len(said) and not (said.end < said.start).any()


def test_what_passes_a_limit_is_refused_in_little_memory_and_time(tmp_path):
    with zipfile.ZipFile(tmp_path / "zeros.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", bytes(limits.ANY_RATIO_BYTES + 1))
    with (tmp_path / "huge.vtt").open("wb") as file:
        file.truncate(limits.TRANSCRIPT_BYTES + 1)
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    files = {
        "deep.json": ("[" * 200_000, "nested over 100"),
        "deeper.jsonl": ('{"text": ' + "[" * 150 + "]" * 150 + "}", "nested over 100"),
        "deep.eaf": ("<a>" * 200_000, "nested over 100"),
        "deep.docx": (samples.word("<w:p>" * 5000), "nested over 100"),
        "laughs.eaf": (f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a>&e9;</a>', "entities"),
        "outside.A.words.xml": (
            '<!DOCTYPE a [<!ENTITY e SYSTEM "deep.json">]><a>&e;</a>',
            "entities",
        ),
        "long.csv": ("speaker,text\nA," + "so " * 2_000_000, "100,000 characters"),
        "long.txt": ("A: " + "((a <b [c " * 100_000, "100,000 characters"),
        "long.srt": ("0:01,0 --> 0:02,0\n" + "<v.a" * 200_000, "100,000 characters"),
        "long.cha": ("@Begin\n*A:\t" + "<a [" * 100_000 + "\n@End", "100,000 characters"),
        "wide.csv": ("speaker,text" + ",a" * 20_000 + "\nA,hi", "5,000 columns"),
        "count.TextGrid": (
            samples.textgrid().replace("99\n2\n", "99\n2000000000\n", 1),
            "TextGrid",
        ),
        "zeros.zip": (None, "times its size"),
        "huge.vtt": (None, "the limit is 1 GiB"),
    }
    write(tmp_path, {name: content for name, (content, _) in files.items() if content})
    command = [sys.executable, "-c", CAPPED, *(tmp_path / name for name in files)]
    output = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600).stdout
    for (name, (_, reason)), line in zip(files.items(), output.splitlines(), strict=True):
        assert line.startswith(name) and reason in line


@pytest.mark.parametrize(
    ("limit", "reason"), [("FILE_COUNT", "files, the limit"), ("UNPACKED_BYTES", "the limit is")]
)
def test_an_archive_is_measured_before_it_is_unpacked(tmp_path, monkeypatch, limit, reason):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=reason):
        clean(tmp_path, {"t.zip": zipped({"a.csv": table(), "b.csv": table()})})


def test_an_archive_writes_nothing_outside_its_folder(tmp_path):
    link = zipfile.ZipInfo("t.csv")
    link.external_attr = 0o120777 << 16
    for entry in ("../t.csv", "a/../../t.csv", "..\\t.csv", str(tmp_path / "t.csv"), link):
        source = write(tmp_path / "in", {"t.zip": zipped({entry: table()})})
        report = samples.ImportReport()
        assert samples.read_sources([source], report, unpack_to=tmp_path / "out") is None
        assert "leads out of the archive" in report.problems["t.zip"]
        assert not list(tmp_path.rglob("*.csv"))


def test_links_and_playlists_are_not_followed_out_of_the_folder(tmp_path):
    write(tmp_path, {"private.csv": table(), "in/t.csv": table()})
    write(tmp_path, {"in/private.wav": samples.voices({}, rows=[])})
    with pytest.raises(InputError, match=r"t\.mp4: This file holds no sound"):
        clean(tmp_path / "in", {"t.mp4": "ffconcat version 1.0\nfile private.wav\nduration 8\n"})
    try:
        (tmp_path / "in/link.csv").symlink_to(tmp_path / "private.csv")
    except OSError:
        pytest.skip("this system makes no symbolic links")
    with pytest.raises(InputError, match=r"link\.csv: This link leads out"):
        clean(tmp_path / "in", {})


def test_the_order_of_files_changes_nothing(tmp_path):
    files = [
        ("b10.csv", table()),
        ("b2.TextGrid", samples.textgrid()),
        ("a.csv", table().replace("Ann", "ann")),
        ("conversations.csv", "conversation,score\na,1\nb2,2\nb10,3\n"),
    ]
    one, other = (
        clean(tmp_path / str(step), {"t.zip": zipped(dict(files[::step]))}) for step in (1, -1)
    )
    assert one.conversations.conversation.tolist() == ["a", "b2", "b10"]
    assert all(table.equals(other.tables()[name]) for name, table in one.tables().items())


def test_usable_files_are_listed_without_being_opened(tmp_path):
    usable = ["a.csv", "audio/a.WAV", "audio/a.f0", "damaged.zip", *(f"t{end}" for end in READERS)]
    unused = [
        ".a.csv",
        "~$a.xlsx",
        "a.png",
        "pilot/a.csv",
        "out/study.json",
        "out/a.csv",
        "b/a.csv",
    ]
    root = write(tmp_path, dict.fromkeys(usable + unused, "?")).resolve()
    assert list_files(root, ["pilot/*"], [root / "b"]) == {name: root / name for name in usable}
    assert list_files(root / "a.csv", []) == {"a.csv": root / "a.csv"}
    assert list_files(root / "a.csv", ["a.csv"]) == list_files(root / "gone", []) == {}
