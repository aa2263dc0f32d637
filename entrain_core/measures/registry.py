"""Every measure, described once for tests, pages and the report."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Literal


@dataclass(frozen=True)
class Measure:
    """A measure's entry.

    Attributes:
        families: Where it is computed; some measures apply to several kinds of feature.
        direction: 1 if a higher value means more entrainment, -1 if a lower one does, and 0 if
            the value says nothing about that by itself.
        baseline: What chance means for it, as a phrase.
        module: For a measure of words or of numbers, the module of the package ``lexical`` or
            ``acoustic`` that has a function of the measure's name. The family calls it.
        scope: "local" if it compares turns or moments, "global" if whole conversations.
        kind: Whether it asks if speakers are alike, become alike, or vary together.
        reference: For a user's measure, the entry of its citation in a list of references.
    """

    name: str
    title: str
    definition: str
    families: tuple[str, ...]
    direction: Literal[-1, 0, 1]
    baseline: str
    citation: str
    module: str = ""
    scope: Literal["local", "global"] = "local"
    kind: Literal["proximity", "convergence", "synchrony"] = "proximity"
    reference: str = ""


_ENTRIES: list[Measure] = []
_NUMBERS = ("acoustic", "timing", "features")

_SEQUENCES = [
    ("jaccard", "Jaccard index", "Classes in both chunks, over the classes in either."),
    ("cosine", "Cosine index", "Classes in both chunks, over the geometric mean of their counts."),
    ("overlap", "Overlap ratio", "Classes in both chunks, over those in the one with fewer."),
    ("levenshtein", "Levenshtein similarity", "1 minus the edits needed, over the longer length."),
    (
        "local_alignment",
        "Local alignment",
        "The share of the shorter chunk in runs that both have.",
    ),
]
_ENTRIES += [
    Measure(
        name,
        title,
        definition,
        ("intonation", "labels"),
        1,
        "the same speaker's nearest non-adjacent chunks of the same length, and of the same "
        "dialogue act where pairs are matched on it; in a conversation too short for that, such "
        "chunks from other teams",
        "Reichel & Cole",
    )
    for name, title, definition in _SEQUENCES
]
_ENTRIES.append(
    replace(
        _ENTRIES[0],
        name="contour_similarity",
        title="Contour similarity",
        definition="How near the contours themselves are, with no classes, from 0 to 1.",
        families=("intonation",),
        citation="",
    )
)
_ENTRIES += [
    Measure(
        f"trigram_{name}",
        f"Trigram {name}, negated",
        definition,
        ("labels",),
        1,
        "surrogate partners in the same role and condition, cut to the same length",
        "Gravano et al., as described by Reichel & Cole",
        scope="global",
    )
    for name, definition in (
        ("perplexity", "Minus the perplexity of one speaker's labels under the other's model."),
        ("divergence", "Minus the Kullback-Leibler divergence between the speakers' models."),
    )
]

_CONVERGENCE: list[tuple[str, str, Literal[0, 1], str]] = [
    ("slope", "Convergence slope", 1, "How much the team difference falls per interval."),
    ("max", "Convergence Max", 0, "The largest fall in team difference between two intervals."),
    ("min", "Convergence Min", 0, "The smallest fall in team difference between two intervals."),
    ("abs_max", "Convergence absMax", 0, "The largest change in team difference, up or down."),
    ("abs_min", "Convergence absMin", 0, "The smallest change in team difference, up or down."),
]
_SHUFFLED = "each speaker's utterances moved at random across the intervals"
# The measures that have no valid test against chance, each with the reason.
NO_TEST_AGAINST_CHANCE = {
    f"convergence_{name}": "Any speaker's own ups and downs move it away from chance, with no "
    "entrainment. Use the slope, or compare conditions."
    for name, _, direction, _ in _CONVERGENCE
    if not direction
}
# Scores that another measure's repetitions push down, each with that measure. ALIGN's syntactic
# score leaves out the word pairs that both turns have, which takes more from a real prompt than
# from the turns that stand in for it.
LOWERED_BY = {"turn_alignment:pos_bigrams": "turn_alignment:bigrams"}
_ENTRIES += [
    Measure(
        f"convergence_{name}",
        title,
        definition,
        ("style", "lexical", *_NUMBERS),
        direction,
        f"{_SHUFFLED}, corrected for changes in each speaker's own variance"
        if direction
        else _SHUFFLED,
        "Yu, Litman, Ma & Wu",
        scope="global",
        kind="convergence",
    )
    for name, title, direction, definition in _CONVERGENCE
]

_LEVITAN = "Levitan & Hirschberg 2011"
_SURROGATES = "speakers from other teams, matched on role, condition and amount of talk"
_OTHER_TURNS = "the same partner's nearby, non-adjacent turns of the same length and dialogue act"
_ENTRIES += [
    Measure(
        "response_match",
        "Response match",
        "The model's mean score of each reply against the turn that it answers, from 0 to 1.",
        ("style",),
        1,
        _OTHER_TURNS,
        "Yu, Litman, Ma & Wu",
    ),
    Measure(
        "style_matching",
        "Language style matching (LSM)",
        "How alike partners' rates of each category of function words are, from 0 to 1.",
        ("lexical",),
        1,
        _SURROGATES,
        "Gonzales, Hancock & Pennebaker 2010",
        module="matching",
        scope="global",
    ),
    Measure(
        "high_frequency_words",
        "High-frequency words",
        "Minus the summed differences between partners' rates of common words; 0 is the same.",
        ("lexical",),
        1,
        _SURROGATES,
        "Nenkova, Gravano & Hirschberg 2008",
        module="matching",
        scope="global",
    ),
    Measure(
        "coordination",
        "Coordination",
        "How much likelier a reply is to have a category of words when its prompt has it.",
        ("lexical",),
        1,
        _OTHER_TURNS,
        "Danescu-Niculescu-Mizil et al., as in ConvoKit",
        module="turn_level",
    ),
    Measure(
        "turn_alignment",
        "Turn-to-turn alignment",
        "The cosine of a turn's and its reply's counts of words, word pairs, lemmas, or pairs of "
        "parts of speech whose words differ, from 0 to 1.",
        ("lexical",),
        1,
        _OTHER_TURNS,
        "Duran, Paxton & Fusaroli 2019",
        module="turn_level",
    ),
    Measure(
        "semantic_alignment",
        "Semantic alignment",
        "The cosine of the sentence embeddings of a turn and the reply to it.",
        ("lexical",),
        1,
        _OTHER_TURNS,
        "Duran, Paxton & Fusaroli 2019",
        module="turn_level",
    ),
    Measure(
        "long_term_adaptation",
        "Long-term adaptation",
        "The share of a speaker's second half that repeats the partner's first half, from 0 to 1.",
        ("lexical",),
        1,
        _SURROGATES,
        "Reitter & Moore 2014",
        module="adaptation",
        scope="global",
    ),
    Measure(
        "shared_expressions",
        "Shared expressions",
        "How many sequences of words both speakers use, how often, and how long they are.",
        ("lexical",),
        1,
        _SURROGATES,
        "Dubuisson Duplessis, pydialign",
        module="expressions",
        scope="global",
    ),
]

_ENTRIES += [
    Measure(
        name, title, text, ("intonation", "labels", "lexical"), 1, _SURROGATES, "", scope="global"
    )
    for name, title, text in (
        (
            "recurrence_rate",
            "Cross-recurrence rate",
            "How often two items, one of each speaker, are equal.",
        ),
        (
            "determinism",
            "Determinism",
            "The share of equal items that lie in runs which both speakers have.",
        ),
        (
            "mean_line_length",
            "Mean line length",
            "The mean length of the runs that both speakers have.",
        ),
    )
]

_KINDS: dict[str, tuple[Any, Any]] = {
    "session_proximity": ("global", "proximity"),
    "session_convergence": ("global", "convergence"),
    "turn_proximity": ("local", "proximity"),
    "turn_convergence": ("local", "convergence"),
    "turn_synchrony": ("local", "synchrony"),
    "tama": ("local", "synchrony"),
}
_ENTRIES += [
    Measure(name, title, text, _NUMBERS, 1, baseline, citation, module, *_KINDS[name])
    for name, title, text, baseline, citation, module in (
        (
            "session_proximity",
            "Session proximity",
            "Minus the distance between the speakers' means.",
            _SURROGATES,
            _LEVITAN,
            "proximity",
        ),
        (
            "session_convergence",
            "Session convergence",
            "How much closer the speakers' means are in the second half than in the first.",
            _SURROGATES,
            _LEVITAN,
            "proximity",
        ),
        (
            "turn_proximity",
            "Turn proximity",
            "Minus the mean distance between the end of a turn and the start of the reply.",
            _OTHER_TURNS,
            _LEVITAN,
            "proximity",
        ),
        (
            "turn_convergence",
            "Turn convergence",
            "How closeness at turn exchanges correlates with time.",
            "each speaker's own neighbouring turns in place of the partner's",
            _LEVITAN,
            "proximity",
        ),
        (
            "turn_synchrony",
            "Turn synchrony",
            "How the start of a reply correlates with the end of the turn before it.",
            _OTHER_TURNS,
            _LEVITAN,
            "proximity",
        ),
        (
            "tama",
            "Moving-average synchrony",
            "The highest lagged correlation of the speakers' time-aligned moving averages (TAMA).",
            "each speaker's values shifted round in time, about their own trend",
            "Kousidis et al. 2008",
            "time_series",
        ),
    )
]

CUSTOM_FEATURE = "text"


class Registry(dict[str, Measure]):
    """Entries by name. Any other name is that of a user's function, and gets a plain entry."""

    def __missing__(self, name: str) -> Measure:
        title = name.replace("_", " ").strip().capitalize()
        definition = "The mean of the user's own function of a prompt and its reply."
        return Measure(name, title, definition, ("custom",), 1, _OTHER_TURNS, "")


MEASURES = Registry({measure.name: measure for measure in _ENTRIES})


def with_custom(descriptions: Iterable[Mapping[Any, Any]]) -> Registry:
    """The registry with a study's own measures, from the fields that the user gave."""
    own = {each["name"]: replace(MEASURES[each["name"]], **each) for each in descriptions}
    return Registry(MEASURES | own)


_FEATURE_TITLES = {
    "global_contour": "phrase contours",
    "local_contour": "accent contours",
    "dialogue_act": "dialogue acts",
    "function_words_weighted": "function words, weighted",
    "function_words_unweighted": "function words, unweighted",
    "top_words": "the most frequent",
    "word_list": "your list",
    "unigrams": "words",
    "bigrams": "word pairs",
    "lemmas": "lemmas",
    "pos_bigrams": "syntax",
    "embeddings": "meaning",
    "expression_variety": "variety",
    "expression_repetition": "repetition",
    "expression_mean_length": "mean length",
    "expression_max_length": "longest",
    "expression_length_entropy": "entropy of lengths",
    "expression_adopted": "share taken over",
    "pitch_mean": "mean pitch",
    "pitch_max": "highest pitch",
    "intensity_mean": "mean intensity",
    "intensity_max": "highest intensity",
    "speech_rate": "speech rate",
    "jitter": "jitter",
    "shimmer": "shimmer",
    "hnr": "harmonics-to-noise ratio",
    "latency": "response latency",
    "overlap": "overlap",
    "turn_duration": "turn duration",
    "turn_length": "words per turn",
    "turn_speech_rate": "words per second",
    "word_count": "words per utterance",
    "style": "stylebook score",
    "style_masked": "score with content words masked",
    "style_no_stylebook": "score without the stylebook",
}


def functions(family: str) -> list[Callable[..., Any]]:
    """The function of each measure that names its module in a family's package."""
    return [
        getattr(import_module(f"{__package__}.{family}.{measure.module}"), measure.name)
        for measure in _ENTRIES
        if measure.module and family in measure.families
    ]


def is_feature(name: str) -> bool:
    """Whether Entrain computes a feature of this name itself."""
    return name in _FEATURE_TITLES


def feature_title(feature: str) -> str:
    """How a feature is named on screen. A user's own keeps its name."""
    return _FEATURE_TITLES.get(feature, feature.replace("_", " "))


def title(measure: str, feature: str) -> str:
    """How a measure of a feature is named on screen."""
    if measure not in MEASURES:
        return MEASURES[measure].title
    return f"{MEASURES[measure].title}: {feature_title(feature)}"
