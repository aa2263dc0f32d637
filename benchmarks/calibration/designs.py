"""Designs with no effect, simulated as result tables: ``python -m benchmarks.calibration.designs``.

A pair's score is the sum of effects of the team, the conversation, the speaker and the partner, and
noise whose size differs between conversations. People also differ in how each role affects them.
Conditions, covariates and outcomes are drawn anew for each batch, and each of a batch's measures is
one simulated study. They go through the product's own tests and regression.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import CORPORA
from entrain_core import read_corpus
from entrain_core.corpus.build import build_corpus
from entrain_core.corpus.model import Corpus
from entrain_core.stats.comparisons import FOLLOW_UPS, sample_tests, samples
from entrain_core.stats.design import KEYS, DesignData
from entrain_core.stats.options import ALPHA, Design, StatisticsOptions
from entrain_core.stats.predictors import outcome_data
from entrain_core.stats.regression import regress
from entrain_core.stats.variables import Results, Scores

OPTIONS = StatisticsOptions(permutations=999)
_BATCH = 50
_MOST_PAIRS = 12
TESTS = (
    Design(),
    Design(conditions=("arm",)),
    Design(conditions=("task",)),
    Design(conditions=("dose",)),
    Design(conditions=("role", "arm"), covariates=("age",)),
    Design(conditions=("partner_trait",)),
    Design(conditions=("same_trait",)),
)
REGRESSIONS = {"score": "conversation", "mood": "own", "won": "own"}


def meeting(groups: list[list[str]], teams: list[str] | None = None) -> Corpus:
    """A corpus in which each group of people has one conversation, with a role for each seat."""
    seats = pd.DataFrame(
        {
            "conversation": f"c{number}",
            "speaker": f"s{seat}",
            "role": f"r{seat % 2}",
            "person": name,
        }
        for number, group in enumerate(groups)
        for seat, name in enumerate(group)
    )
    given = pd.DataFrame({"conversation": seats["conversation"].unique(), "team": teams})
    return build_corpus(seats[KEYS[:2]].assign(text="a"), speakers=seats, conversations=given)


def separate(teams: int, conversations: int | tuple[int, ...]) -> Corpus:
    sizes = np.broadcast_to(conversations, teams)
    return meeting([[f"{t}a", f"{t}b"] for t, size in enumerate(sizes) for _ in range(size)])


def hosted(hosts: int, clients: int) -> Corpus:
    return meeting([[f"host{n % hosts}", f"client{n}"] for n in range(clients)])


def round_robin(people: int, conversations: int) -> Corpus:
    rng = np.random.default_rng(0)
    pairs = rng.permutation(np.transpose(np.triu_indices(people, 1)))[:conversations]
    return meeting([[f"p{each}" for each in rng.permutation(pair)] for pair in pairs])


def real(name: str, *, teams: bool = False) -> Corpus:
    """Who met whom in a real corpus, with or without its column of teams."""
    corpus = read_corpus(CORPORA / name)
    groups = corpus.speakers.groupby("conversation", sort=False)["person"].agg(list)
    given = corpus.conversations.set_index("conversation")["team"][groups.index]
    return meeting(groups.tolist(), given.tolist() if teams else None)


LAYOUTS: dict[str, Callable[[], Corpus]] = {
    "6 dyads, 4 times each": lambda: separate(6, 4),
    "10 dyads, 1 to 8 times": lambda: separate(10, (1, 1, 1, 2, 2, 2, 3, 4, 6, 8)),
    "12 dyads, twice each": lambda: separate(12, 2),
    "Map Task": lambda: real("maptask", teams=True),
    "AMI": lambda: real("ami", teams=True),
    "cabnc": lambda: real("cabnc", teams=True),
    "persuasion": lambda: real("persuasion"),
    "1 therapist, 24 clients": lambda: hosted(1, 24),
    "2 therapists, 24 clients": lambda: hosted(2, 24),
    "12 therapists, 96 clients": lambda: hosted(12, 96),
    "65 people, 225 dyads": lambda: round_robin(65, 225),
    "20 people, 60 dyads": lambda: round_robin(20, 60),
}


def shared_noise(rows: pd.DataFrame, count: int, rng: np.random.Generator) -> np.ndarray:
    """A normal effect for each value of each column, summed; ``count`` times over."""
    codes = (pd.factorize(column)[0] for _, column in rows.items())
    return np.sum([rng.normal(size=(each.max() + 1, count))[each] for each in codes], axis=0)


def with_metadata(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Conditions of teams, conversations and people, and outcomes that depend on none of them."""
    conversations, speakers = corpus.conversations, corpus.speakers
    team, person = pd.factorize(conversations["team"])[0], pd.factorize(speakers["person"])[0]
    teams = speakers["conversation"].map(conversations.set_index("conversation")["team"])
    own = shared_noise(speakers[["conversation", "person"]].assign(team=teams), 2, rng)
    own += rng.normal(size=own.shape)
    speakers = speakers.assign(
        trait=np.array(["f", "m"])[rng.permutation(person.max() + 1)[person] % 2],
        age=rng.normal(40, 10, person.max() + 1)[person],
        mood=own[:, 0],
        won=np.where(own[:, 1] > 0, "yes", "no"),
    )
    conversations = conversations.assign(
        arm=np.array(["x", "z"])[rng.permutation(team.max() + 1)[team] % 2],
        task=np.array(["map", "game", "chat"])[rng.permutation(len(team)) % 3],
        dose=rng.normal(size=team.max() + 1)[team] + rng.normal(size=len(team)),
        score=conversations["conversation"].map(speakers.groupby("conversation")["mood"].mean()),
    )
    return replace(corpus, conversations=conversations, speakers=speakers)


def null_results(corpus: Corpus, count: int, rng: np.random.Generator) -> Results:
    """Measures with a mean of 0. Hosts, whom results are conditional on, have no effect."""
    seats = corpus.speakers[[*KEYS[:2], "person", "role"]].merge(corpus.conversations)
    others = seats[[*KEYS[:2], "person"]].set_axis(["conversation", "partner", "other"], axis=1)
    pairs = seats.merge(others).query("speaker != partner")
    pairs = pairs[pairs.groupby("conversation").cumcount() < _MOST_PAIRS]
    hosts = DesignData(corpus, Design()).hosts
    values = shared_noise(pairs[["team", "conversation"]], count, rng) / 2
    for person, effects in (("person", 1), ("other", 0.5)):
        rows = pairs[[person]].assign(in_role=pairs[person] + pairs["role"])
        is_random = ~pairs[person].isin(hosts).to_numpy()[:, None]
        values += effects * is_random * shared_noise(rows, count, rng) / 2
    spread = np.exp(0.4 * shared_noise(pairs[["conversation"]], 1, rng))
    values += spread * rng.normal(size=values.shape)

    labels = pd.Index([f"turn_alignment:run{n}" for n in range(count)])
    about = {"family": "lexical", "measure": "turn_alignment", "note": ""}
    names = pd.DataFrame(about | {"feature": labels.str.partition(":", False).str[2]}, labels)
    excess = pd.DataFrame(values, pd.MultiIndex.from_frame(pairs[KEYS]), labels)
    chance = 0 * excess + shared_noise(pairs[["conversation", "person"]], count, rng) / 2
    means = (
        each.groupby(level=0).mean().reindex(corpus.conversations["conversation"])
        for each in (excess + chance, chance)
    )
    return Results(Scores(names, next(means), next(means)), Scores(names, excess + chance, chance))


def p_values(corpus: Corpus, runs: int, seed: int = 0) -> Iterator[tuple[str, float]]:
    """The name and the p-value of every test in every run."""
    rng = np.random.default_rng(seed)
    for _ in range(runs // _BATCH):
        drawn = with_metadata(corpus, rng)
        results = null_results(drawn, _BATCH, rng)
        pairs = results.directed.keys if results.directed else None
        for design in TESTS:
            data = DesignData(drawn, design, pairs)
            sample = samples(results, data, data.conditions)[0]
            sample.model.terms = [t for t in sample.model.terms if t.kind not in FOLLOW_UPS]
            tests = sample_tests(sample, OPTIONS).reindex(columns=["contrast", "p", "smallest_p"])
            # Where no p can fall below the level, the product reports too few teams to tell.
            yield from zip(
                tests["contrast"], tests["p"].where(tests["smallest_p"] < ALPHA), strict=True
            )
        data = DesignData(drawn, Design(conditions=("arm",)), pairs)
        for outcome, source in REGRESSIONS.items():
            rows = outcome_data(results, data, outcome)
            for predictor in rows.scores.names.index[rows.scores.names["source"] == source]:
                columns = rows.columns(rows.companions(predictor), beyond_chance=False)
                yield outcome, regress(rows.outcome, *columns, validate=False).terms[0]["p"]


HEADINGS = {
    "chance": "Chance",
    "arm": "Between teams",
    "task": "Omnibus",
    "dose": "Trend",
    "role": "Role",
    "role:arm": "Interaction",
    "partner_trait": "Partner's trait",
    "same_trait": "Pair's trait",
    "score": "Outcome",
    "mood": "Own outcome",
    "won": "Binary",
}


def rejection_rates(corpus: Corpus, runs: int) -> pd.Series:
    """The percentage of the tests with p < .05. One that mostly can't be made is missing."""
    p = pd.DataFrame(p_values(corpus, runs), columns=["test", "p"]).groupby("test")["p"]
    rates = 100 * p.agg(lambda each: (each < ALPHA).sum()) / p.count()
    return rates.where(p.count() > p.size() / 2).reindex(list(HEADINGS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layouts", nargs="*", help="the beginnings of their names; default: all")
    parser.add_argument("--runs", type=int, default=600)
    arguments = parser.parse_args()
    print("| Who met whom |", " | ".join(HEADINGS.values()), "|")
    print("|---" * (1 + len(HEADINGS)) + "|")
    for name, layout in LAYOUTS.items():
        if name.startswith(tuple(arguments.layouts or [""])):
            cells = rejection_rates(layout(), arguments.runs).map("{:.1f}".format)
            print(f"| {name} |", " | ".join(cells.replace("nan", "–")), "|", flush=True)


if __name__ == "__main__":
    main()
