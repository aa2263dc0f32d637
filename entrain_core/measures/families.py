"""The families of measures. Each declares here, once, every input that its results depend on.

A family's function is given those inputs and nothing else, and its results are current for as long
as they stay the same. An undeclared column is therefore a ``KeyError``, never an outdated number.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from entrain_core.corpus import needs
from entrain_core.corpus.model import COLUMNS
from entrain_core.corpus.needs import Need
from entrain_core.corpus.turns import THREAD_COLUMNS
from entrain_core.measures.options import LEMMA_COLUMNS, TAG_COLUMNS


@dataclass(frozen=True, eq=False)
class Family:
    """A family of measures, or the statistics over all families.

    Attributes:
        function: Called as ``function(corpus, run, **arguments)``, where ``run`` is a
            :class:`entrain_core.tables.Mapper`. It returns some of the ``tables``.
        columns: What it reads of each of the corpus's tables, in any letter case; None for all
            columns. Other tables are empty.
        arguments: Fields of the study's settings, and any of ``conditions`` (each conversation's
            level), ``model`` (the stylebook model's folder) and ``decisions`` (the reviewers'
            decisions that change contours, with their inventories and the labels given in those).
            With ``decisions``, the corpus is the uncorrected one.
            ``pairing`` is those of the lexical settings that say how turns are paired.
        on_request: Whether it is computed, and mentioned, only if the user names its measures.
    """

    name: str
    title: str
    function: str
    needs: tuple[Need, ...]
    columns: Mapping[str, tuple[str, ...] | None]
    arguments: tuple[str, ...]
    tables: tuple[str, ...]
    on_request: bool = False

    @property
    def needs_audio(self) -> bool:
        return "recordings" in self.columns


def _standard(*tables: str) -> dict[str, tuple[str, ...]]:
    return {table: tuple(COLUMNS[table]) for table in tables}


# Surrogate partners are matched on gender or sex.
_PEOPLE = _standard("conversations") | {"speakers": (*COLUMNS["speakers"], "gender", "sex")}
_TURNS = ("conversation", "speaker", "start", "end", "dialogue_act")
_THREADS = _PEOPLE | {"utterances": (*_TURNS, "spoken", *THREAD_COLUMNS)}
_CURVES = ("measures", "curves", "speaker_scores", "variants", "utterances")
_EXCHANGES = ("exchanges", "followers", "speaker_lags")
FEATURES, CUSTOM = "features", "custom"
NO_FEATURES = "Name a column of numbers with --feature, or in the settings of Convergence."

FAMILIES = {
    family.name: family
    for family in (
        Family(
            "intonation",
            "Intonation",
            "entrain_core.measures.intonation:intonation_family",
            (needs.PITCH, needs.WORD_TIMES),
            _PEOPLE | _standard("utterances", "words", "labels", "recordings"),
            ("seed", "language", "conditions", "intonation", "sequences", "decisions"),
            (
                *("measures", "utterances", "contours", "skipped", "classes"),
                *("stability", "ranges", "pairs", "radius", "recurrence_lags"),
                *("variants", "labels", "inventories"),
            ),
        ),
        Family(
            "labels",
            "Label sequences",
            "entrain_core.measures.sequences.analysis:labels_family",
            (needs.LABELS, needs.PARTNERS),
            _PEOPLE | {"utterances": (*_TURNS, *THREAD_COLUMNS)} | _standard("labels"),
            ("seed", "conditions", "sequences"),
            ("measures", "pairs", "labels", "directed", "recurrence_lags", "act_pairs"),
        ),
        Family(
            "style",
            "Stylebook model",
            "entrain_core.measures.style:style_family",
            (needs.TEXT,),
            _THREADS,
            ("seed", "conditions", "model", "style", "convergence"),
            (
                *_CURVES,
                *("exchanges", "followers", "coverage", "recall"),
                # Only results of format 1 hold these.
                *("sample", "tsne_2d", "entries", "examples"),
            ),
        ),
        Family(
            "lexical",
            "Words",
            "entrain_core.measures.lexical.analysis:lexical_family",
            (needs.TEXT, needs.PARTNERS),
            _PEOPLE
            | {"utterances": (*_TURNS, "spoken", *THREAD_COLUMNS, *TAG_COLUMNS, *LEMMA_COLUMNS)}
            | _standard("labels"),
            ("seed", "language", "conditions", "convergence", "lexical"),
            (*_CURVES, *_EXCHANGES, "taggers", "recurrence_lags"),
        ),
        Family(
            "acoustic",
            "Voice",
            "entrain_core.measures.acoustic.analysis:acoustic_family",
            (needs.AUDIO, needs.TIMES, needs.PARTNERS),
            _PEOPLE
            | {"utterances": (*COLUMNS["utterances"], *THREAD_COLUMNS)}
            | _standard("words", "recordings"),
            ("seed", "language", "conditions", "convergence", "acoustic"),
            (*_CURVES, *_EXCHANGES, "units"),
        ),
        Family(
            "timing",
            "Turn taking",
            "entrain_core.measures.acoustic.columns:timing_family",
            (needs.DURATIONS, needs.PARTNERS),
            _THREADS,
            ("seed", "conditions", "convergence", "acoustic"),
            (*_CURVES, *_EXCHANGES),
        ),
        Family(
            FEATURES,
            "Your features",
            "entrain_core.measures.acoustic.columns:features_family",
            (needs.PARTNERS,),
            _THREADS,
            ("seed", "conditions", "convergence", "acoustic", "features"),
            (*_CURVES, *_EXCHANGES),
            on_request=True,
        ),
        # It is also given the user's functions, and the conditions as they are at that time. A
        # study can't run the functions again, so a later change of design must not outdate it.
        Family(
            CUSTOM,
            "Your measures",
            "entrain_core.measures.custom:custom_family",
            (needs.TEXT, needs.PARTNERS),
            _THREADS,
            ("pairing",),
            ("measures", *_EXCHANGES, "definitions"),
            on_request=True,
        ),
    )
}

STATISTICS, FIRST_MEASURES = "statistics", "first measures"
# The parts of a study's results. The statistics are also given the current families' ``tables``.
PARTS = FAMILIES | {
    # The quick primary measures of words. They stand in for the family until it is done.
    FIRST_MEASURES: replace(
        FAMILIES["lexical"],
        function="entrain_core.measures.lexical.analysis:first_measures",
        tables=("measures", "followers"),
    ),
    STATISTICS: Family(
        STATISTICS,
        "Tests and regression",
        "entrain_core.stats.analysis:statistics_tables",
        (),
        {"conversations": None, "speakers": None, "utterances": (*_TURNS[:2], "spoken")},
        ("design", "statistics"),
        (
            *("tests", "tests_by_condition", "tests_by_role", "surrogate_tests"),
            *("regression", "stepwise"),
        ),
    ),
}
