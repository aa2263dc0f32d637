import pandas as pd
import pytest

from entrain_core.corpus.build import build_corpus
from entrain_core.corpus.teams import hosts
from tests.builders import corpus_of


@pytest.mark.parametrize(
    ("name", "teams"), [("Ann", 1), ("agent", 2), ("SPEAKER_00", 2), ("Sprecher 1", 2), ("bot", 2)]
)
def test_a_shared_person_links_conversations_and_a_shared_role_does_not(name, teams):
    corpus = corpus_of(("a", name, "hi"), ("a", "Bo", "hi"), ("b", name, "hi"), ("b", "Cy", "hi"))
    assert corpus.conversations["team"].nunique() == teams


@pytest.mark.parametrize("pattern", ["P{:02}", "P{}", "{}", "Participant {}"])
@pytest.mark.parametrize("pairs", [3, 8])
def test_numbers_that_run_on_over_conversations_name_people(pattern, pairs):
    corpus = corpus_of(
        *(
            (f"{pair}{game}", pattern.format(2 * pair + side), "hi")
            for pair in range(pairs)
            for game in "ab"
            for side in (1, 2)
        )
    )
    assert corpus.conversations["team"].nunique() == pairs
    assert corpus.speakers["role"].isna().all()


@pytest.mark.parametrize(
    "pairs",
    [
        [[f"SPEAKER_0{n}" for n in pair] for pair in ("01", "01", "02", "13", "24", "01")],
        [["Speaker 1", "Speaker 2"], ["Speaker 01", "Speaker 02"], ["Speaker 0", "Speaker 1"]] * 2,
        [["S1", "S2"]] * 2 + [[f"S{n}", f"S{n + 1}"] for n in range(101, 109, 2)],
    ],
)
def test_numbers_that_start_anew_in_each_conversation_are_roles(pairs):
    corpus = corpus_of(*((f"c{n}", name, "hi") for n, pair in enumerate(pairs) for name in pair))
    assert corpus.conversations["team"].nunique() == 6


def met(groups, teams=None):
    rows = [(f"c{n}", name) for n, group in enumerate(groups) for name in group]
    utterances = pd.DataFrame(rows, columns=["conversation", "speaker"])
    given = pd.DataFrame({"conversation": utterances["conversation"].unique(), "team": teams})
    return build_corpus(utterances, conversations=given)


@pytest.mark.parametrize("first", [24, 13, 12, 11, 4])
def test_one_or_two_therapists_link_no_clients(first):
    corpus = met([["Dr Lee" if n < first else "Dr Kim", f"Client {n + 100}"] for n in range(24)])
    assert corpus.conversations["team"].nunique() == 24
    teams = corpus.conversations.set_index("conversation")["team"]
    assert hosts(teams, corpus.speakers) == ["Dr Kim", "Dr Lee"][first == 24 :]
    assert corpus.speakers["role"].tolist() == ["host", "partner"] * 24


def test_a_client_who_talks_with_two_bots_is_one_team():
    corpus = met([[bot, f"Client {n + 100}"] for n in range(9) for bot in ("Eliza", "Parry")])
    assert corpus.conversations["team"].nunique() == 9


def test_many_therapists_are_a_team_each():
    corpus = met([[f"Dr {n % 8 + 100}", f"Client {n + 100}"] for n in range(40)])
    assert corpus.conversations["team"].nunique() == 8


@pytest.mark.parametrize("given", [False, True])
def test_people_who_change_partners_stay_themselves_and_merge_no_teams(given):
    pairs = [[f"Ann{n + 100}", f"Ann{(n + step) % 13 + 100}"] for n in range(13) for step in (1, 2)]
    corpus = met(pairs, [f"dyad{n}" for n in range(26)] if given else None)
    assert corpus.speakers["person"].nunique() == 13
    assert corpus.conversations["team"].nunique() == 26


def test_names_that_every_given_team_uses_are_people_within_it():
    corpus = met([["Fox", "Owl"]] * 6, [*"aabbcc"])
    assert (corpus.conversations["team"].nunique(), corpus.speakers["person"].nunique()) == (3, 6)
