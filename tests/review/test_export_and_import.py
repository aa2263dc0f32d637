"""Exports, and edits made to them in Praat itself."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import parselmouth
import pytest
from parselmouth.praat import call
from pympi import Eaf

import entrain_core
from entrain_core.cli import main
from entrain_core.errors import InputError
from entrain_core.measures.options import LEMMA_COLUMNS, TAG_COLUMNS
from entrain_core.review.resegmentation import PER_WORD_COLUMNS
from entrain_core.review.verdicts import EXCLUDED
from entrain_core.speech.word_times import store_of
from entrain_core.study.exports import export, export_zip
from entrain_core.study.folder import Study
from entrain_core.study.reviewing import import_uploads, open_reviewer
from tests.builders import corpus_of
from tests.review.studies import accents, other_class, spoken_study, updated


@pytest.fixture
def reviewer(tmp_path_factory):
    return open_reviewer(spoken_study(tmp_path_factory), "Ada")


def import_edits(reviewer, paths, **options):
    return entrain_core.import_reviews(Study(reviewer.folder), paths, reviewer.name, **options)


class Praat:
    def __init__(self, reviewer, folder):
        export(Study(reviewer.folder), folder, sound=False)
        self.file = folder / "planted.TextGrid"
        self.grid = parselmouth.read(str(self.file))
        count = call(self.grid, "Get number of tiers")
        self.tiers = {call(self.grid, "Get tier name", n): n for n in range(1, count + 1)}

    def do(self, command, tier, *arguments):
        return call(self.grid, command, self.tiers[tier], *arguments)

    def label(self, tier, time):
        return self.do("Get label of interval", tier, self.do("Get interval at time", tier, time))

    def type(self, tier, time, text):
        self.do("Set interval text", tier, self.do("Get interval at time", tier, time), text)

    def join(self, tier, time):
        self.do("Remove left boundary", tier, self.do("Get interval at time", tier, time + 0.01))

    def saved(self):
        self.grid.save(str(self.file))
        return [self.file]


def same_corpus(one, other, tolerance):
    for name, columns in {
        "utterances": ["speaker", "start", "end", "text", "dialogue_act"],
        "words": ["utterance", "start", "end", "word"],
        "labels": ["speaker", "tier", "start", "end", "label"],
        "recordings": ["conversation", "speaker"],
    }.items():
        tables = (corpus.tables()[name][columns] for corpus in (one, other))
        pd.testing.assert_frame_equal(*tables, atol=tolerance, rtol=0)


@pytest.mark.parametrize(("kind", "tolerance"), [("textgrid", 1e-6), ("eaf", 6e-4)])
def test_an_export_reads_back_as_the_reviewed_corpus_with_no_edits(
    reviewer, tmp_path, kind, tolerance
):
    item = accents(reviewer, 0)[0]
    reviewer.judge(item, EXCLUDED)
    reviewer.note(item, 'a "creak" <here>')
    reviewer.correct(item, "style", "formal")
    reviewer.correct(accents(reviewer, 1)[0], "text", 'Über & "out"')
    assert main(["export", str(reviewer.folder), "--out", str(tmp_path), "--format", kind]) == 0
    same_corpus(entrain_core.read_corpus(tmp_path), Study(reviewer.folder).corpus, tolerance)
    outcome = import_edits(reviewer, [tmp_path])
    assert (outcome.added, outcome.left) == (0, [])


@pytest.mark.parametrize("kind", ["textgrid", "eaf"])
def test_overlaps_points_and_odd_names_read_back(tmp_path, kind):
    tones = {"conversation": "c 1", "speaker": "A", "tier": "tones", "kind": "tones"}
    corpus = corpus_of(
        ("c 1", "A", 0, 2, "so we go left"),
        ("c 1", "A", 1.5, 3, "and then right"),
        ("c 1", "Dr <B>", 3, 4, "yes we do"),
        labels=pd.DataFrame(tones | {"start": [1.0], "end": [1.0], "label": ["H*"]}),
    )
    study = Study.create(tmp_path / "study")
    study.save_corpus(corpus)
    zipfile.ZipFile(io.BytesIO(export_zip(study, kind, sound=True))).extractall(tmp_path / "out")
    same_corpus(entrain_core.read_corpus(tmp_path / "out"), corpus, 1e-6)


def test_a_transcript_without_times_reads_back_in_order(tmp_path):
    study = Study.create(tmp_path / "study")
    study.save_corpus(corpus_of(("c", "B", "so we go"), ("c", "A", "yes"), ("c", "B", "and then")))
    export(study, tmp_path / "out")
    same_corpus(entrain_core.read_corpus(tmp_path / "out"), study.corpus, 0)


def test_edits_in_praat_come_back_as_decisions(reviewer, tmp_path):
    praat, tier = Praat(reviewer, tmp_path), "low - local contours"
    reclassed, emptied = accents(reviewer, 0)[:2]
    split, merged, shifted = (accents(reviewer, number)[0] for number in (2, 4, 6))
    assert praat.label(tier, reclassed.span.centre) == reviewer.label_name(
        "local", reclassed.machine
    )
    later = accents(reviewer, 8)[0]
    reviewer.judge(later, EXCLUDED)  # The file knows nothing of this, and must not take it back.

    praat.type(
        tier, reclassed.span.centre, reviewer.label_name("local", other_class(reclassed)).upper()
    )
    praat.type(tier, emptied.span.centre, "")
    praat.do("Insert boundary", tier, cut := round(split.span.start + 0.15, 3))
    praat.type(tier, cut + 0.01, "2")
    praat.join(tier, merged.span.end)
    centres = "low - contour centres"
    praat.do(
        "Remove point",
        centres,
        praat.do("Get nearest index from time", centres, shifted.span.centre),
    )
    praat.do("Insert point", centres, accent := round(shifted.span.start + 0.08, 3), "*")
    rows = [reviewer.look(number).utterance for number in range(12)]
    praat.type("high", rows[1].start + 0.1, rows[1].text + " please")
    praat.type("high - acts", rows[3].start + 0.1, "greet")
    praat.type("high - words", rows[5].start + 0.1, "loon")
    praat.type("high", rows[7].start + 0.1, "")
    for edge in (rows[7].start, rows[7].end):
        praat.do("Insert boundary", "low", edge)
    praat.type("low", rows[7].start + 0.1, rows[7].text)
    counts = {number: len(accents(reviewer, number)) for number in (2, 4)}

    outcome = import_edits(reviewer, praat.saved())
    assert (outcome.added, outcome.left) == (10, [])
    assert [item.label for item in accents(reviewer, 0)[:2]] == [other_class(reclassed), EXCLUDED]
    assert (accents(reviewer, 2)[1].span.start, accents(reviewer, 2)[1].label) == (cut, 2)
    assert [len(accents(reviewer, number)) - count for number, count in counts.items()] == [1, -1]
    assert accents(reviewer, 6)[0].span.centre == accent
    assert accents(reviewer, 8)[0].label == EXCLUDED
    corpus = Study(reviewer.folder).corpus
    assert corpus.utterances.loc[1, "text"].endswith(" please")
    assert corpus.utterances.loc[3, "dialogue_act"] == "greet"
    assert corpus.words.query("utterance == 5")["word"].iloc[0] == "loon"
    assert corpus.utterances.loc[7, "speaker"] == "low"
    assert import_edits(reviewer, praat.saved()).added == 0


def test_what_cannot_be_a_decision_is_reported_and_not_half_applied(reviewer, tmp_path):
    praat, utterance = Praat(reviewer, tmp_path), reviewer.look(0).utterance
    praat.type("low - local contours", utterance.start + 0.1, "L+H*")
    praat.type("high - confidence", reviewer.look(1).utterance.start + 0.1, "0.1")
    outcome = import_edits(reviewer, praat.saved())
    assert outcome.added == 0
    for reason, told in zip(("“L+H*” is no class", "isn't reviewed"), outcome.left, strict=True):
        assert reason in told


def test_an_edit_in_an_elan_file_comes_back(reviewer, tmp_path):
    export(Study(reviewer.folder), tmp_path, format="eaf")
    document = Eaf(str(tmp_path / "planted.eaf"))
    links = [link["RELATIVE_MEDIA_URL"] for link in document.media_descriptors]
    assert len(links) == 2 and all((tmp_path / link).is_file() for link in links)
    marks = document.tiers["low - local contours"][0]
    first = next(iter(marks))
    marks[first] = (*marks[first][:2], "excluded", None)
    document.to_file(str(tmp_path / "edited.eaf"))
    assert import_uploads(reviewer, [("x.eaf", (tmp_path / "edited.eaf").read_bytes())]).added == 1
    assert accents(reviewer, 0)[0].status == "excluded"


def test_an_export_never_overwrites_edits_or_sources(reviewer, tmp_path):
    praat = Praat(reviewer, tmp_path)
    export(Study(reviewer.folder), tmp_path)
    praat.type("low", 0.1, "an afternoon's work")
    edited = praat.saved()[0].read_bytes()
    with pytest.raises(InputError, match="was edited"):
        export(Study(reviewer.folder), tmp_path)
    assert praat.file.read_bytes() == edited
    recording = reviewer.recordings["planted", "low"].path
    with pytest.raises(InputError, match="reads its files from"):
        export(Study(reviewer.folder), type(tmp_path)(recording).parent)


def test_a_file_from_elsewhere_adds_nothing(reviewer, tmp_path, tmp_path_factory):
    praat = Praat(reviewer, tmp_path)
    praat.type("low", 0.1, "moon")
    good = "good.TextGrid", praat.saved()[0].read_bytes()
    with pytest.raises(InputError, match=r"^notes\.txt: This is no review log"):
        import_uploads(reviewer, [good, ("notes.txt", b"not a log" * 20)])
    with pytest.raises(InputError, match="not exported from this study"):
        import_edits(open_reviewer(spoken_study(tmp_path_factory), "Bo"), [praat.file])
    assert reviewer.log.read() == ()


def test_the_command_merges_a_colleagues_study(reviewer, tmp_path_factory, capsys):
    other = open_reviewer(spoken_study(tmp_path_factory), "Bo")
    other.judge(accents(other, 0)[0], EXCLUDED)
    store_of(other.folder).put("words", "aligner", {"k": {"words": []}})
    assert main(["review", str(reviewer.folder), str(other.folder)]) == 0
    assert "1 excluded" in capsys.readouterr().out
    assert accents(reviewer, 0)[0].vote_of("bo").label == EXCLUDED


def test_an_elan_file_names_no_folder_of_this_computer(reviewer, tmp_path):
    study = Study(reviewer.folder)
    zipfile.ZipFile(io.BytesIO(export_zip(study, "eaf", sound=True))).extractall(tmp_path / "zip")
    for folder in (tmp_path / "zip", export(study, tmp_path / "out", format="eaf")):
        links = Eaf(str(folder / "planted.eaf")).media_descriptors
        assert len(links) == 2
        for link in links:
            parent, _, name = link["MEDIA_URL"].rpartition("/")
            assert parent == "file://" and (folder / name).is_file()


def test_a_colleagues_copy_of_an_export_undoes_none_of_my_edits(reviewer, tmp_path):
    praat = Praat(reviewer, tmp_path)
    unedited = [("planted.TextGrid", praat.file.read_bytes())]
    praat.type("low - acts", 0.1, "thank")
    assert import_edits(reviewer, praat.saved()).added == 1
    assert import_uploads(open_reviewer(Study(reviewer.folder), "Bo"), unedited).withdrawn == []
    assert reviewer.corrected(0).act == "thank"


def test_with_replace_the_decisions_follow_the_file(reviewer, tmp_path):
    praat, item = Praat(reviewer, tmp_path), accents(reviewer, 0)[0]

    def typed(label):
        praat.type("low - local contours", item.span.centre, reviewer.label_name("local", label))
        outcome = import_edits(reviewer, praat.saved(), replace=True)
        assert accents(reviewer, 0)[0].label == label
        return outcome.added, len(outcome.withdrawn), outcome.known

    assert typed(other_class(item)) == (1, 0, 0)
    assert typed(other_class(item)) == (0, 0, 1)
    reviewer.undo()
    assert typed(other_class(item)) == (1, 0, 0)
    assert typed(EXCLUDED) == (1, 1, 0)
    assert typed(other_class(item)) == (1, 1, 0)
    assert typed(item.machine) == (0, 1, 0)


def test_an_older_copy_reverses_nothing(tmp_path):
    study = Study.create(tmp_path / "study")
    study.save_corpus(corpus_of(("c", "A", 0, 1, "so"), ("c", "B", 1, 2, "yes")))
    file = export(study, tmp_path / "out") / "c.TextGrid"
    exported, reviewer = file.read_bytes(), open_reviewer(study, "Ada")
    older = exported.replace(b'"so"', b'"sew"')
    newer = exported.replace(b'"so"', b'"sow"').replace(b'"yes"', b'"yeah"')
    file.write_bytes(older)
    call(grid := parselmouth.read(str(file)), "Remove tier", 3)
    grid.save(str(file))

    def imported(*versions):
        return import_uploads(reviewer, [("c.TextGrid", each) for each in versions])

    with pytest.raises(InputError, match="another version of"):
        imported(newer, older)
    assert imported(newer).added == 2
    for version, lacking in ((exported, 2), (older, 2), (file.read_bytes(), 1)):
        with pytest.raises(InputError, match=f"older copy. It lacks {lacking} edit"):
            imported(version)
    assert study.corpus.utterances["text"].tolist() == ["sow", "yeah"]
    reviewer.undo()
    assert "undone since" in imported(newer).left[0]
    assert study.corpus.utterances["text"].tolist() == ["sow", "yes"]


def test_the_exported_zip_is_imported(reviewer, tmp_path):
    packed = export_zip(Study(reviewer.folder), "textgrid", sound=True)
    assert import_uploads(reviewer, [("annotations.zip", packed)]).added == 0
    praat = Praat(reviewer, tmp_path / "out")
    praat.type("low", 0.1, "moon")
    with zipfile.ZipFile(tmp_path / "edited.zip", "w") as archive:
        archive.write(praat.saved()[0], "my edits/planted.TextGrid")
    assert import_edits(reviewer, [tmp_path / "edited.zip"]).added == 1
    with pytest.raises(InputError, match=r"broken\.zip"):
        import_uploads(reviewer, [("broken.zip", packed[:200])])


def test_an_edit_that_contradicts_a_colleague_says_so(reviewer, tmp_path):
    praat, bo = Praat(reviewer, tmp_path), open_reviewer(Study(reviewer.folder), "Bo")
    disputed, agreed = accents(bo, 0)[:2]
    bo.judge(disputed, disputed.machine)
    bo.judge(agreed, EXCLUDED)
    bo.correct(disputed, "act", "greet")
    for item in (disputed, agreed):
        praat.type("low - local contours", item.span.centre, "x")
    praat.type("low - acts", 0.1, "thank")
    verdict, act = import_edits(reviewer, praat.saved()).conflicts
    assert "Exclude. Bo: Accept" in verdict and "Settle it" in verdict
    assert "“thank”. Bo: Set the dialogue act to “greet”" in act


def test_utterances_that_are_split_added_and_removed_in_praat_are_applied(reviewer, tmp_path):
    study = Study(reviewer.folder)
    utterance, gone, later = (reviewer.look(number).utterance for number in (0, 3, 6))
    reviewer.judge(kept := accents(reviewer, 6)[0], EXCLUDED)
    reviewer.judge(accents(reviewer, 0)[-1], EXCLUDED)
    praat, cut, texts = Praat(reviewer, tmp_path), utterance.words[1].end, utterance.text.split()
    for tier in ("low", "low - acts"):
        praat.do("Insert boundary", tier, cut)
    praat.type("low", cut - 0.1, " ".join(texts[:2]))
    praat.type("low", cut + 0.1, " ".join(texts[2:]))
    praat.type("low - acts", cut + 0.1, "greet")
    for tier in ("high", "high - words"):
        for edge in (0.3, 0.6):
            praat.do("Insert boundary", tier, edge)
        praat.type(tier, 0.4, "yeah")
    praat.type("high", gone.start + 0.1, "")
    imported = study.imported.utterances.copy()

    outcome = import_edits(reviewer, praat.saved())
    assert (outcome.added, outcome.left) == (5, [])
    corpus = study.corpus
    first = corpus.utterances[["speaker", "start", "end", "spoken"]][:3]
    assert first.to_numpy().tolist() == [
        ["low", 0, pytest.approx(cut), " ".join(texts[:2])],
        ["high", 0.3, 0.6, "yeah"],
        ["low", pytest.approx(cut), pytest.approx(utterance.end), " ".join(texts[2:])],
    ]
    assert corpus.utterances["dialogue_act"][:3].fillna("").tolist() == ["ask", "", "greet"]
    assert len(corpus.utterances) == len(imported) + 1
    spoken = corpus.words.groupby("utterance")["word"].agg(" ".join)
    assert spoken.tolist() == corpus.utterances["spoken"].tolist()
    assert corpus.words["confidence"].count() == len(corpus.words) - 1
    assert set(study.outdated) >= {"intonation", "labels", "lexical"}
    assert "local_contours" not in study.utterances  # Its numbers are of other utterances.

    updated(study)
    excluded = study.table("skipped").query("note == 'It was excluded in review.'")
    assert excluded["utterance"].tolist() == [2, later.number + 1]
    assert excluded["start"].iloc[1] == kept.span.start
    assert study.utterances.loc[0, "local_contours"].count(" ") == 1
    assert open_reviewer(study).lapsed() == {}

    # Work goes on in the same file, and all of it can be undone.
    praat.type("low - acts", later.start + 0.1, "thank")
    again = import_edits(reviewer, praat.saved())
    assert (again.added, again.known) == (1, 5)
    assert study.corpus.utterances.loc[later.number + 1, "dialogue_act"] == "thank"
    reviewer = open_reviewer(study, "Ada")
    reviewer.undo(each.id for each in reviewer.decided.effective)
    pd.testing.assert_frame_equal(study.corpus.utterances, imported)


def test_a_merge_holds_earlier_corrections_and_lapses_if_the_source_changes(tmp_path):
    rows = [("c", "A", 0, 1, "so we"), ("c", "A", 1, 4, "go left"), ("c", "B", 4, 5, "yes")]
    study = Study.create(tmp_path / "study")
    study.save_corpus(corpus_of(*rows))
    reviewer = open_reviewer(study, "Ada")
    reviewer.correct(reviewer.look(1).items[-1], "text", "go right")
    export(study, tmp_path / "out")
    grid = parselmouth.read(file := str(tmp_path / "out" / "c.TextGrid"))
    call(grid, "Remove boundary at time", 1, 1.0)
    call(grid, "Set interval text", 1, 1, "so we go right")
    grid.save(file)
    assert import_edits(reviewer, [file]).added == 1
    assert study.corpus.utterances["text"].tolist() == ["so we go right", "yes"]
    study.save_corpus(corpus_of(("c", "A", 0, 4, "something else"), rows[2]))
    assert study.corpus.utterances["text"].tolist() == ["something else", "yes"]
    assert "other utterances in this stretch" in str(open_reviewer(study).lapsed())


def test_an_edit_to_an_utterance_of_no_length_adds_no_second_one(tmp_path):
    study = Study.create(tmp_path / "study")
    study.save_corpus(
        corpus_of(("c", "A", 0, 1, "so"), ("c", "A", 2, 2, "well"), ("c", "B", 3, 4, "yes"))
    )
    file = export(study, tmp_path / "out") / "c.TextGrid"
    file.write_text(file.read_text(encoding="utf-8").replace('"well"', '"will"'), encoding="utf-8")
    outcome = entrain_core.import_reviews(study, [file], "Ada")
    assert outcome.added == 0 and "has no length" in outcome.left[0]


def study_with_own_columns(folder):
    rows = [("c", "A", 0, 1, "so we"), ("c", "A", 1, 4, "go left"), ("c", "B", 4, 8, "yes I do")]
    corpus = corpus_of(*rows)
    own = {"f1": [300.0, 500.0, 410.5], "trial": [1, 2, 3], "id": [7.0, 8.0, 9.0]}
    utterances = corpus.utterances.assign(**own, POS=["RB PRP", "VB RB", "UH PRP VBP"])
    study = Study.create(folder)
    study.save_corpus(replace(corpus, utterances=utterances))
    return study


def test_split_and_merged_utterances_keep_the_users_columns(tmp_path):
    # A: |so we|  go left  |                 merged: f1 = (1 * 300 + 3 * 500) / 4
    # B:                   |yes | I do |     split
    study = study_with_own_columns(tmp_path / "study")
    grid = parselmouth.read(file := str(export(study, tmp_path / "out") / "c.TextGrid"))
    count = call(grid, "Get number of tiers")
    b = next(n for n in range(1, count + 1) if call(grid, "Get tier name", n) == "B")
    call(grid, "Remove boundary at time", 1, 1.0)
    call(grid, "Set interval text", 1, 1, "so we go left")
    call(grid, "Insert boundary", b, 5.0)
    call(grid, "Set interval text", b, 2, "yes")
    call(grid, "Set interval text", b, 3, "I do")
    grid.save(file)
    assert entrain_core.import_reviews(study, [file], "Ada").left == []
    assert study.corpus.utterances[["f1", "trial", "id", "POS"]].to_numpy().tolist() == [
        [450, 2, 8, "RB PRP VB RB"],
        [410.5, 3, 9, "UH"],
        [410.5, 3, 9, "PRP VBP"],
    ]
    assert set(PER_WORD_COLUMNS) == {*TAG_COLUMNS, *LEMMA_COLUMNS}


@pytest.mark.parametrize(("kind", "sound"), [("textgrid", True), ("eaf", False)])
def test_an_export_has_the_users_columns_and_pitch_tracks(tmp_path, kind, sound):
    (source := tmp_path / "source").mkdir()
    (source / "c.csv").write_text(
        "speaker,start,end,text,f1\nA,0,1,so we,300\nA,1,2,go,500\nB,2,3,yes,410.5\n"
    )
    (source / "c_A.f0").write_text(track := "0.1 120\n0.2 125\n")
    study = Study.create(tmp_path / "study")
    study.save_corpus(entrain_core.read_corpus(source))
    again = entrain_core.read_corpus(
        out := export(study, tmp_path / "out", format=kind, sound=sound)
    )
    assert again.utterances["f1"].tolist() == [300, 500, 410.5]
    assert [Path(file).read_text() for file in again.recordings["pitch_path"]] == [track]
    assert entrain_core.import_reviews(study, list(out.glob("[!.]*")), "Ada").lists == {}
