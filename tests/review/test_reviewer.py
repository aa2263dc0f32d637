"""Decisions from the reviewer to the results."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile

from entrain_core import Study
from entrain_core.errors import InputError
from entrain_core.measures.families import STATISTICS
from entrain_core.review import agreement, edits
from entrain_core.review.decisions import Span
from entrain_core.review.queue import ANY, BY_OTHERS, Filters, error_rate, queued
from entrain_core.review.verdicts import EXCLUDED
from entrain_core.study.pipeline import analyze
from entrain_core.study.reviewing import open_reviewer, review_extent, stored_f0, would_lapse
from entrain_core.views.intonation import contour_classes, inspect
from entrain_core.views.review import compared_tests
from entrain_core.views.review_session import ReviewSession
from tests.builders import random_corpus
from tests.review.studies import (
    FAMILIES,
    accents,
    current_card,
    decisions,
    other_class,
    press,
    row_of,
    spoken_study,
    updated,
)


@pytest.fixture
def study(tmp_path_factory):
    return spoken_study(tmp_path_factory)


@pytest.fixture
def reviewer(study):
    return open_reviewer(study, "Ada")


def test_only_decisions_that_change_a_result_make_it_stale(study, reviewer):
    first, second = accents(reviewer, 2)[:2]
    reviewer.judge(first, first.machine)
    open_reviewer(study, "Bo", blind=True).judge(first, first.machine)
    reviewer.note(first, "creaky")
    reviewer.correct(first, "style", "formal")
    assert study.families == FAMILIES and study.is_current(STATISTICS)
    assert study.utterances["style_category"].dropna().to_dict() == {2: "formal"}
    for decide, current in (
        (lambda: reviewer.judge(second, other_class(second)), ["labels", "lexical"]),
        (lambda: reviewer.fix_f0(second, "halve", second.span), ["labels", "lexical"]),
        (lambda: reviewer.correct(second, "text", "moon river"), ["labels"]),
        (lambda: reviewer.correct(second, "act", "greet"), []),
        (lambda: reviewer.correct(second, "speaker", "high"), []),
    ):
        decide()
        assert list(filter(study.is_current, FAMILIES)) == current
        assert STATISTICS in study.outdated
        assert not study.unreviewed.outdated
        reviewer.undo()
        assert study.families == FAMILIES and study.is_current(STATISTICS)


def test_accepting_counts_once_it_makes_a_difference(study, reviewer):
    item = accents(reviewer, 2)[0]
    open_reviewer(study, "Bo").judge(item, other_class(item))
    assert row_of(updated(study), item).contour_class == other_class(item)
    reviewer.judge(item, item.machine)
    assert not study.is_current("intonation")
    assert row_of(updated(study), item).contour_class == item.machine


@pytest.mark.slow
def test_an_accepted_class_holds_when_the_machine_changes_its_mind(study, reviewer):
    item = accents(reviewer, 2)[0]
    recording = study.path / "own.wav"
    samples, rate = soundfile.read(reviewer.recordings["planted", "low"].path)
    soundfile.write(recording, samples, rate)
    corpus = study.imported
    corpus = replace(corpus, recordings=corpus.recordings.assign(path=str(recording)))
    analyze(corpus, study.path, only="intonation", jobs=1)
    open_reviewer(study, "Ada").judge(item, item.machine)

    other = next(each for each in accents(reviewer, 2) if each.machine != item.machine)
    frames = np.arange(round(item.span.start * rate), round(item.span.end * rate))
    samples[frames] = samples[frames - frames[0] + round(other.span.start * rate)]
    soundfile.write(recording, samples, rate)
    assert row_of(updated(study).unreviewed, item).contour_class != item.machine
    assert row_of(study, item).contour_class == item.machine


def test_moving_a_doubtful_word_moves_its_contour(study, reviewer):
    session = ReviewSession(reviewer, Filters(("word",)))
    card = current_card(session)
    press(session, "end", time=card["end"] - 0.08)
    assert card["end"] - 0.08 in study.corpus.words["end"].to_numpy()
    assert card["end"] - 0.08 in [item.span.end for item in accents(reviewer, card["utterance"])]
    assert list(study.outdated) == ["intonation", STATISTICS]


def test_results_follow_verdicts_and_names_and_those_before_stay(study, reviewer):
    before = study.contours
    changed, excluded = accents(reviewer, 3)[:2]
    reviewer.judge(changed, other_class(changed))
    reviewer.judge(excluded, EXCLUDED)
    reviewer.rename("local", ["H+L*", "L*+H", "H*", "L*"])
    updated(study)
    assert row_of(study, changed).class_name == ["H+L*", "L*+H", "H*", "L*"][changed.machine % 4]
    assert len(study.contours) == len(before) - 1
    sequence = [other_class(changed), *(item.machine for item in accents(reviewer, 3)[2:])]
    assert study.utterances.loc[3, "local_contours"] == " ".join(map(str, sequence))
    assert inspect(study, 3).segments["note"].iloc[2] == "It was excluded in review."
    pd.testing.assert_frame_equal(study.unreviewed.contours, before)
    assert compared_tests(study)["Measure"].str.contains("local|accent", case=False).all()
    assert set(compared_tests(study)["Test"]) == {"Against chance"}

    assert f"2 of {len(before)}" in review_extent(study).sentence
    written = {n: pd.read_csv(study.path / "results" / f"{n}.csv") for n in ("review", "contours")}
    assert written["review"].loc[0, ["reviewed", "reclassed", "excluded"]].tolist() == [2, 1, 1]
    [row] = written["contours"].query("status == 'reclassed'").itertuples()
    assert (row.machine_class, row.contour_class) == (changed.machine, other_class(changed))


def test_every_fix_shows_at_once_as_the_analysis_will_have_it(study, reviewer):
    def items(number):
        return reviewer.look(number).items

    raw = stored_f0(study, 0)
    reviewer.fix_f0(item := accents(reviewer, 0)[1], "double", item.span)
    reviewer.fix_f0(dropped := accents(reviewer, 1)[1], "drop", dropped.span)
    first = accents(reviewer, 2)[0]
    reviewer.reshape(first, edits.move_boundary(first, items(2), "end", first.span.end + 0.1))
    reviewer.reshape(whole := items(3)[0], edits.split(whole, accents(reviewer, 3)[0].span.end))
    reviewer.reshape(left := accents(reviewer, 4)[0], edits.merge_neighbour(left, items(4), 1))
    reviewer.reshape(
        moved := accents(reviewer, 5)[0],
        edits.set_accent(moved, moved.span.start + 0.1),
    )
    reviewer.correct(items(6)[0], "text", "the " + reviewer.look(6).utterance.text.split(" ", 1)[1])
    shown = [(i.span[:2], i.label) for n in range(7) for i in reviewer.look(n).segments if i.label]

    updated(study)
    stored = study.contours.query("utterance < 7")
    assert shown == [((r.start, r.end), r.contour_class) for r in stored.itertuples()]
    frames = raw.span(*item.span[:2])
    np.testing.assert_allclose(stored_f0(study, 0).hertz[frames], 2 * raw.hertz[frames])
    np.testing.assert_array_equal(stored_f0(study.unreviewed, 0).hertz, raw.hertz)
    assert "voicing" in accents(reviewer, 1)[1].why_missing
    assert accents(reviewer, 2)[1].span.start == pytest.approx(first.span.end + 0.1)
    assert row_of(study, moved).centre == moved.span.start + 0.1
    counts = [s.contours.groupby("utterance").size() for s in (study, study.unreviewed)]
    assert (counts[0] - counts[1]).loc[1:6].tolist() == [-1, 0, 1, -1, 0, -1]
    assert inspect(study, 4).stylization.contours[1].segment.end == accents(reviewer, 4)[0].span.end
    assert reviewer.lapsed() == {}


def test_undoing_an_octave_error_gives_the_contour_back(reviewer):
    item = accents(reviewer, 0)[1]
    reviewer.fix_f0(item, "double", item.span)
    assert reviewer.annotation.stylization(reviewer.look(0)).contours[2].octave_jumps == 1
    reviewer.fix_f0(item, "halve", item.span)
    columns = ["c0", "c1", "c2", "c3", "contour_class"]
    table = reviewer.annotation.table(reviewer.decided)
    pd.testing.assert_frame_equal(table[columns], reviewer.annotation.segments[columns])


def test_the_same_fix_from_two_computers_is_applied_once(study, reviewer, tmp_path_factory):
    other = open_reviewer(spoken_study(tmp_path_factory), "Bo")
    for each in (reviewer, other):
        each.fix_f0(item := accents(each, 0)[1], "halve", item.span)
    [second] = reviewer.log.merge(other.log.read())
    assert reviewer.lapsed() == {
        second.id: "The F0 of this stretch is no longer what the reviewer saw."
    }


def test_a_fix_that_makes_no_sense_is_refused_and_not_logged(reviewer):
    items, item = reviewer.look(0).items, accents(reviewer, 0)[0]
    for attempt in (
        lambda: edits.split(item, item.span.end + 1),
        lambda: edits.move_boundary(item, items, "start", -1),
        lambda: edits.merge_neighbour(item, items, 0),
        lambda: edits.set_accent(item, item.span.end + 0.1),
        lambda: reviewer.fix_f0(item, "halve", Span(500, 501)),
        lambda: reviewer.correct(item, "speaker", "nobody"),
        lambda: reviewer.correct(item, "text", "x" * 200_000),
        lambda: reviewer.judge(item, 9),
        lambda: reviewer.rename("local", ["H*", "h*", "a", "b"]),
    ):
        with pytest.raises(InputError):
            attempt()
    assert reviewer.log.read() == ()


def test_corrections_reach_every_family_and_leave_the_import_alone(study, reviewer):
    imported = study.imported.utterances.copy()
    item = reviewer.look(2).items[-1]
    reviewer.correct(item, "text", "[laughs] the mill")
    reviewer.correct(item, "act", "greet")
    reviewer.correct(reviewer.look(4).items[-1], "speaker", "high")
    updated(study, FAMILIES)
    corpus = study.corpus
    assert corpus.utterances.loc[2, ["spoken", "dialogue_act"]].tolist() == ["the mill", "greet"]
    assert corpus.words.query("utterance == 2")["word"].tolist() == ["the", "mill"]
    assert set(corpus.words.query("utterance == 4")["speaker"]) == {"high"}
    assert corpus.words.query("utterance == 4")["confidence"].eq(0.9).all()
    # The other speaker's channel is silent there.
    assert study.contours.query("utterance == 4").empty
    pd.testing.assert_frame_equal(study.imported.utterances, imported)
    direct = analyze(corpus, study.path.parent / "direct", only="labels", jobs=1)
    pd.testing.assert_frame_equal(study.table("measures", "labels"), direct.measures)
    assert not direct.measures.equals(study.unreviewed.table("measures", "labels"))


def test_a_corpus_without_sound_can_be_corrected(tmp_path):
    study = analyze(random_corpus(1, 8), tmp_path / "study", only="labels", jobs=1)
    session = ReviewSession(open_reviewer(study, "Ada"), Filters(("utterance",)))
    press(session, "text", value="<b>new</b> words")
    press(session, "judge", label=0, style="terse")
    assert study.utterances.loc[0, ["spoken", "style_category"]].tolist() == ["new words", "terse"]
    assert (session.position, len(queued(session.reviewer, session.filters))) == (1, 15)


def test_decisions_keep_their_meaning_or_are_listed_when_k_changes(study, reviewer):
    names, wanted = reviewer.classes.of("local").names, {}
    for number in range(12):
        item = accents(reviewer, number)[0]
        wanted[reviewer.judge(item, number % 4 + 1).id] = item, names[number % 4]
    study.change_settings(intonation={"local_classes": 3})
    assert set(decisions(study)["state"]) == {"awaits analysis"}
    states = decisions(updated(study)).set_index("id")["state"]
    assert set(states) == {"applies", "no longer applies"}
    for name, (item, shape) in wanted.items():
        if states[name] == "applies":
            assert row_of(study, item).class_name == shape
        else:
            assert row_of(study, item).equals(row_of(study.unreviewed, item))
    study.change_settings(intonation={"local_classes": 4})
    assert set(decisions(updated(study))["state"]) == {"applies"}


@pytest.mark.slow
def test_decisions_follow_their_speech_through_a_reimport(study, reviewer):
    kept, lost = accents(reviewer, 5)[1], accents(reviewer, 0)[0]
    reviewer.judge(kept, EXCLUDED)
    gone = reviewer.judge(lost, EXCLUDED)
    corpus = study.imported
    words = corpus.words.query("utterance > 0").reset_index(drop=True)
    words[["start", "end"]] += 0.015
    shorter = replace(
        corpus,
        utterances=corpus.utterances[1:].reset_index(drop=True),
        words=words.assign(utterance=words["utterance"] - 1),
    )
    analyze(shorter, study.path, only="intonation", jobs=1)
    [row] = study.table("skipped").itertuples()
    assert (row.utterance, row.start) == (4, pytest.approx(kept.span.start + 0.015))
    assert list(open_reviewer(study).lapsed()) == [gone.id]


def test_a_disagreement_stands_until_it_is_settled_and_stays_in_kappa(study, reviewer):
    item, bo = accents(reviewer, 0)[0], open_reviewer(study, "Bo", blind=True)
    reviewer.judge(item, EXCLUDED)
    assert len(queued(bo, Filters(status=BY_OTHERS))) == 1
    bo.judge(item, other_class(item))
    assert (accents(reviewer, 0)[0].status, accents(reviewer, 0)[0].label) == (
        "disputed",
        item.machine,
    )
    session = ReviewSession(open_reviewer(study, "ada"), Filters(status="disputed"))
    press(session, "judge", label=other_class(item))
    assert accents(reviewer, 0)[0].status == "reclassed"
    rated = agreement.ratings(reviewer.touched(), "local")
    assert rated.to_numpy().tolist() == [[EXCLUDED, other_class(item), item.machine]]


def test_a_blind_card_gives_nothing_away(study, reviewer):
    press(ReviewSession(reviewer, Filters()), "note", value="surely a rise")
    press(ReviewSession(reviewer, Filters()), "exclude")
    card = current_card(
        ReviewSession(open_reviewer(study, "Bo", blind=True), Filters(status=BY_OTHERS))
    )
    assert card["accepts"] is None and card["remarks"] == []
    assert card["choices"] and not any(choice["chosen"] for choice in card["choices"])


def test_filters_and_doubtful_words(reviewer):
    assert queued(reviewer, Filters(("word", "local"))).iloc[0]["confidence"] == 0.05
    rows = queued(reviewer, Filters(speaker="low", act="tell", contour_class=("local", 2)))
    assert len(rows) and set(rows["utterance"] % 4) == {2} and set(rows["contour_class"]) == {2}


def test_the_error_rate_counts_only_the_sample(reviewer):
    sample = Filters(("local",), status=ANY, sample=10)
    drawn = queued(reviewer, replace(sample, sample=50))
    late = drawn.iloc[-1]
    reviewer.judge(reviewer.find(late.utterance, "local", Span(late.start, late.end)), EXCLUDED)
    session = ReviewSession(reviewer, sample)
    press(session, "exclude")
    press(session, "centre", time=current_card(session)["start"] + 0.1)
    for _ in range(9):
        press(session, "judge", label=current_card(session)["accepts"])
    assert error_rate(reviewer, sample) == (2, 10)
    assert "20%" in session.state([])["ending"]


def test_a_key_meant_for_what_another_tab_has_since_refitted_is_refused(study, reviewer):
    one, other = (
        ReviewSession(reviewer, Filters(("local",))),
        ReviewSession(open_reviewer(study, "Ada"), Filters(("local",))),
    )
    seen = current_card(one)
    press(other, "halve")
    one.handle([seen | {"do": "halve", "session": one.name, "position": 0}])
    assert one.failed and "changed while" in one.message
    assert len(reviewer.log.read()) == 1


def test_a_split_queues_both_halves_and_undo_goes_back(reviewer):
    session = ReviewSession(reviewer, Filters(("local",)))
    whole = current_card(session)
    middle = round((whole["start"] + whole["end"]) / 2, 2)
    press(session, "split", time=middle)
    assert current_card(session)["end"] == middle
    press(session, "exclude")
    assert current_card(session)["start"] == middle
    press(session, "undo")
    press(session, "undo")
    assert (current_card(session)["start"], current_card(session)["end"]) == (
        whole["start"],
        whole["end"],
    )
    assert decisions(Study(reviewer.folder))["state"].tolist() == ["undone", "undone"]


def test_events_from_before_a_restart_are_saved_once_under_their_own_name(study, reviewer):
    earlier = ReviewSession(reviewer, Filters(("local",)))
    card = current_card(earlier) | {"session": earlier.name, "position": 0, "reviewer": "Ada"}
    actions = (
        {"do": "note", "value": "a"},
        {"do": "exclude"},
        {"do": "note", "value": "b"},
        {"do": "undo"},
    )
    events = [card | action | {"id": f"event {n}"} for n, action in enumerate(actions)]
    for _ in range(2):
        session = ReviewSession(open_reviewer(study, "Bo"), Filters(("local",)))
        current_card(session)
        session.handle(events)
        assert not session.failed
        assert [(e.reviewer, e.action) for e in reviewer.decided.effective] == [
            ("Ada", "note"),
            ("Ada", "exclude"),
        ]


def test_correcting_a_slip_is_no_settlement(study, reviewer):
    session = ReviewSession(reviewer, Filters(("local",)))
    card = current_card(session)
    item = reviewer.find(card["utterance"], "local", Span(card["start"], card["end"]))
    open_reviewer(study, "Bo").judge(item, item.machine)
    press(session, "judge", label=other_class(item))
    press(session, "back")
    press(session, "judge", label=item.machine)
    assert not any(each.settles for each in reviewer.log.read())
    assert agreement.ratings(reviewer.touched(), "local").to_numpy().tolist() == [
        [item.machine] * 3
    ]


def test_any_words_edges_can_be_moved(study, reviewer):
    session = ReviewSession(reviewer, Filters(("utterance",)))
    word = reviewer.look(0).utterance.words[1]
    press(session, "visit", time=word.start + 0.1)
    press(session, "start", time=word.start + 0.05)
    press(session, "end", time=word.end - 0.05)
    assert study.corpus.words.loc[1, ["start", "end"]].tolist() == [
        word.start + 0.05,
        word.end - 0.05,
    ]
    assert study.corpus.words.loc[0, "end"] == word.start + 0.05


def test_utterances_that_were_only_accepted_are_counted(study, reviewer):
    for number in range(3):
        reviewer.judge(reviewer.look(number).items[-1], 0)
    reviewer.correct(reviewer.look(2).items[-1], "act", "greet")
    assert "accepted as they were: 2. Utterances corrected: 1." in review_extent(study).sentence


@pytest.mark.parametrize("change", [{"local_classes": 6}, {"least_voicing": 0.38}])
@pytest.mark.slow
def test_a_preview_is_what_applying_gives_and_says_what_will_lapse(study, reviewer, change):
    for number in range(12):
        first, second = accents(reviewer, number)[:2]
        reviewer.judge(first, other_class(first))
        reviewer.judge(second, EXCLUDED)
    updated(study)
    foretold = would_lapse(study, study.settings.changed(intonation=change).intonation)
    preview = contour_classes(study, settings=change).tables["classes"]
    study.change_settings(intonation=change)
    assert foretold and foretold == open_reviewer(updated(study)).lapsed()
    if "local_classes" in change:
        pd.testing.assert_frame_equal(preview, contour_classes(study).tables["classes"])


def test_a_text_that_is_emptied_and_typed_again_has_its_word_times(study):
    reviewer = open_reviewer(study, "Ada")
    before = reviewer.corrected(0)
    for text in ("[laughs]", before.text):
        reviewer.correct(reviewer.look(0).items[-1], "text", text)
    assert reviewer.corrected(0).words == before.words != ()
