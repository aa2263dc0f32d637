"""The stylebook model, the lexical and acoustic measures, and team convergence."""

from collections.abc import Iterator

import pandas as pd

from entrain_core.intonation.settings import IntonationSettings
from entrain_core.measures.acoustic.proximity import MOSTLY_ZERO
from entrain_core.measures.baselines import matched_turns as matched
from entrain_core.measures.baselines.surrogates import PAIR_SURROGATES
from entrain_core.measures.exchanges import CHANCE, NEARBY_PER_SIDE
from entrain_core.measures.options import AcousticOptions, LexicalOptions, PairingOptions
from entrain_core.report.methods.intonation import f0_source
from entrain_core.report.methods.references import (
    PARSELMOUTH,
    PRAAT,
    YU,
    YU_2019,
    cite,
    features,
    is_convergence,
    measured,
    with_sources,
)
from entrain_core.study.folder import Study
from entrain_core.style.record import RECORD, ModelRecord
from entrain_core.wording import counted

# The measures whose chance levels read each of the pairing options.
_NON_PARTNERS = {
    "style_matching",
    "high_frequency_words",
    "session_proximity",
    "session_convergence",
}
_TURN_BY_TURN = {"coordination", "turn_alignment", "semantic_alignment"}
_OF_NUMBERS = {"turn_proximity", "turn_synchrony"}


def style(study: Study) -> Iterator[str]:
    used, rows = study.settings.style, measured(study, "style")
    if rows.empty:
        return
    model = "Entrain's bundled stylebook model"
    if used.model:
        model = f"the model “{used.model.name}”"
    elif used.trained:
        model = f"the model “{used.trained}”, trained on this corpus and cross-fitted over teams"
    yield f"Each utterance was scored by {model} {cite(YU)}."
    yield from _network(study)
    yield from _context(study)
    if (rows["feature"] == "style_masked").any():
        yield "A second score was computed with all content words masked."
    if (rows["feature"] == "style_no_stylebook").any():
        yield "The same was done with a twin that was trained without the stylebook."
    coverage = study.table("coverage", "style")
    if seen := coverage["seen"].sum():
        yield (
            f"The model was trained on {seen:,} of the {len(coverage):,} conversations, which were "
            "therefore left out of its tests."
        )
    if unknown := (~coverage["known"]).sum():
        yield f"It did not know the language of {counted(unknown, 'conversation')}, left unscored."


def _network(study: Study) -> Iterator[str]:
    """What is Entrain's own, and must not be credited to Yu et al."""
    folder = study.model_folder
    if not (folder / RECORD).is_file() or ModelRecord.read(folder).config.preset != "paper":
        yield (
            "The default network is Entrain's own, and not Yu et al.'s: it keeps their stylebook, "
            "matching and aggregation, with other layers, sizes and training data."
        )
    yield (
        "Response match, Entrain's own measure, is the mean score of each turn against the turn "
        "that it answers."
    )
    replies = study.table("exchanges", "style")
    if len(replies) > study.settings.style.compared_replies:
        drawn = replies[f"response_match.style{CHANCE}"].count()
        yield f"An even sample of {drawn:,} of the {len(replies):,} replies gave its chance levels."


def _context(study: Study) -> Iterator[str]:
    """What an utterance is scored against. The model has a say in that, beside the settings."""
    used, folder = study.settings.style, study.model_folder
    last = f"The context was the last {counted(used.context_utterances, 'utterance')}"
    if not (folder / RECORD).is_file():  # The model has been moved since.
        yield f"{last}{' of the other speakers' if used.partner_only else ''}."
        return
    record = ModelRecord.read(folder)
    config = record.config
    cut = f"cut to {config.context_tokens} tokens"
    if used.partner_only or config.partner_only:
        yield f"{last} of the other speakers, {cut}."
    else:
        yield f"{last} of all speakers, {cut}."
    yield "Letter case, full stops, commas and the spelling of fillers were ignored."
    if record.is_adaptable:
        given = "given" if used.adapt else "not given"
        yield f"The model was {given} this corpus's word frequencies."
    if config.pretrained:
        yield "Its training started from Entrain's bundled model."
    if not config.stylebook:
        yield "The model had no stylebook."


def words(study: Study) -> Iterator[str]:
    used, rows = study.settings.lexical, measured(study, "lexical")
    has = set(rows["measure"])
    if len(own := rows[~is_convergence(rows)]):
        yield f"Words were compared by {with_sources(own)}."
    if rows["feature"].str.startswith("function_words").any():
        yield f"Categories of words came from {_categories(used)}."
    if "high_frequency_words" in has and used.word_list:
        yield f"High-frequency words were those in {used.word_list.name}."
    elif "high_frequency_words" in has:
        yield f"High-frequency words were the corpus's {used.top_words} most frequent."
    if "coordination" in has:
        yield f"Coordination on a category took at least {counted(used.least_prompts, 'prompt')}."
    if has & _TURN_BY_TURN:
        yield f"Prompts and replies were {'turns' if used.join_utterances else 'utterances'}."
    yield from _tags(study, set(rows["feature"]))
    if "semantic_alignment" in has:
        folder = study.settings.files().get(("lexical", "encoder"))
        yield f"Sentence embeddings came from {folder.name if folder else used.encoder}."
    if "style_matching" in has:
        yield (
            "LSM was the mean over categories of 1 − |a − b| / (a + b), for two speakers' rates a "
            "and b. In a group, each member was compared with the others pooled."
        )
    yield from _chance(used, rows)
    if has & {"style_matching", "high_frequency_words"}:
        yield "Of a speaker and their surrogate, the one with more words was thinned to as many."
    if has & {"long_term_adaptation", "recurrence_rate"}:
        yield (
            f"Long-term adaptation and cross-recurrence were set against up to {PAIR_SURROGATES} "
            "surrogate partners, less the same difference for a speaker of a third team."
        )
    if "shared_expressions" in has:
        yield "Shared expressions were set against one surrogate partner per speaker."


def _tags(study: Study, features: set[str]) -> Iterator[str]:
    for sources in study.table("taggers", "lexical").to_dict("records"):
        for feature, kind in (("pos_bigrams", "tags"), ("lemmas", "lemmas")):
            source = "the corpus" if sources[kind] == "given" else f"the tagger {sources[kind]}"
            if feature in features:
                yield f"{'Parts of speech' if kind == 'tags' else 'Lemmas'} came from {source}."


def _categories(used: LexicalOptions) -> str:
    source = "Entrain's own lists of English function words, which are not LIWC's"
    if used.dictionary:
        source = f"the dictionary {used.dictionary.name}"
    return f"{source} (only {', '.join(used.categories)})" if used.categories else source


def voices(study: Study) -> Iterator[str]:
    used, rows = study.settings.acoustic, measured(study, "acoustic")
    if rows.empty:
        return
    corpus = study.corpus
    units = f"inter-pausal units (pauses of {used.pause:g} s or more)"
    if corpus.words.empty:
        units = "utterances, as the corpus has no word times"
    elif corpus.words["utterance"].nunique() < len(corpus.utterances):
        units += ", or utterances where these had no word times"
    yield f"The voice features were {features(rows)}, measured over {units}."
    yield from f0_source(study, IntonationSettings())
    if rows["feature"].str.startswith("intensity").any():
        yield (
            f"Intensity was Praat's {cite(PRAAT, PARSELMOUTH)}, averaged over energy. A unit had "
            "none if a partner's voice could have raised it by 1 dB."
        )
    if (
        corpus.recordings.dropna(subset="path")
        .duplicated(["conversation", "path", "channel"])
        .any()
    ):
        yield (
            "Where speakers shared a microphone, session proximity of intensity and voice quality "
            "had no chance level."
        )
    yield (
        "No feature was normalized by gender. Turn-level measures compared a turn's last unit with "
        "its reply's first, unless they overlapped."
    )
    yield from _compared_numbers(used, rows)


def numbers(study: Study) -> Iterator[str]:
    timing, own = measured(study, "timing"), measured(study, "features")
    if len(timing):
        yield f"Turn taking was measured from the times, for each turn: {features(timing)}."
    if (timing["feature"] == "latency").any():
        yield (
            "Latency ran from the end of the other speakers' talk to the start of the reply's "
            "first utterance that outlasted it, so that backchannels had none."
        )
    if timing["feature"].isin(MOSTLY_ZERO).any():
        yield (
            "Overlap was the time for which another's talk went on into a turn. It was compared in "
            "turns of over a second, and had no turn convergence, curve or moving average."
        )
    if len(own):
        yield f"The corpus gave each utterance's {features(own)}."
    yield from _compared_numbers(study.settings.acoustic, pd.concat([timing, own]))


def own_measures(study: Study) -> Iterator[str]:
    rows, definitions = measured(study, "custom"), study.definitions
    for name in rows["measure"].unique():
        about = definitions[name]
        source = f" {cite(about.citation)}" if about.citation else ""
        yield f"{about.title}{source} was scored for each prompt and reply. {about.definition}"
    yield from _chance(study.settings.lexical, rows)


def _compared_numbers(used: AcousticOptions, rows: pd.DataFrame) -> Iterator[str]:
    if len(own := rows[~is_convergence(rows)]):
        yield f"Speakers were compared by {with_sources(own)}."
    if (rows["measure"] == "tama").any():
        yield (
            f"Moving averages were duration-weighted means in frames of {used.frame:g} s, "
            f"{used.step:g} s apart. Their highest correlation at a lag of up to "
            f"{counted(used.lags, 'step')} was averaged over the pairs who had an exchange. For "
            "chance, each speaker's residuals from their trend were shifted circularly, and went "
            "through the same search over lags."
        )
    yield from _chance(used, rows)


def _is_turn_level(rows: pd.DataFrame) -> pd.Series:
    return rows["measure"].isin(_TURN_BY_TURN | _OF_NUMBERS) | (rows["family"] == "custom")


def _chance(used: PairingOptions, rows: pd.DataFrame) -> Iterator[str]:
    if rows["measure"].isin(_NON_PARTNERS).any():
        yield (
            "For measures of whole conversations, chance came from up to "
            f"{counted(used.non_partners, 'surrogate partner')} per speaker. These were of other "
            "teams in the same condition, and matched on role, gender and amount of talk. The "
            "speaker's advantage over them with a third team's speakers was subtracted."
        )
    if _is_turn_level(rows).any():
        yield (
            f"For a prompt and its reply, chance came from turns up to {used.nearby_turns} turns "
            f"from the prompt, and replies were followed up to a lag of {used.max_lag}."
        )


def exchanges(study: Study) -> Iterator[str]:
    """How turn-level chance was drawn."""
    rows = measured(study)
    has_response_match = (rows["measure"] == "response_match").any()
    if not (has_response_match or _is_turn_level(rows).any()):
        return
    yield (
        "Each score s(x, y) of a prompt x and its reply y had two chance levels. The surrogate "
        f"level S(x, y) was the mean score of y with up to {matched.SURROGATE_TURNS} turns of "
        "other teams, matched to x on condition, role, gender, dialogue act, length and point in "
        "the conversation. The tested level was the mean of s(x′, y) + S(x, y) − S(x′, y) over the "
        f"partner's nearest turns x′, {NEARBY_PER_SIDE} before and {NEARBY_PER_SIDE} after x, of "
        f"the same act and length and at least {matched.MIN_DISTANCE} turns from y. Where no turn "
        "matched, the matching was relaxed."
    )
    if has_response_match:
        yield "Response match took only one turn x′ on each side, and one surrogate for each turn."
    if rows["measure"].isin(_OF_NUMBERS).any():
        yield (
            "For turn proximity and synchrony, the term S(x, y) − S(x′, y) was replaced by "
            "removing each speaker's least-squares trend in time (up to cubic) and log length. "
            "Opening and closing turns whose values ranked high or low across the corpus had no "
            "part in the test. For synchrony, the trend was fitted without the reply, and without "
            "the partner's turn after it. Length was not held constant for a feature that is "
            "itself a length."
        )


def convergence(study: Study) -> Iterator[str]:
    used, rows = study.settings.convergence, measured(study)
    rows = rows[is_convergence(rows)]
    if rows.empty:
        return
    timed = study.corpus.utterances["start"].notna()
    equal = "duration" if timed.any() else "utterance count"
    if timed.any() and not timed.all():
        equal += " (or utterance count, where most times were missing)"
    yield (
        f"For team convergence {cite(YU_2019, YU)}, each conversation was cut into "
        f"{used.intervals} intervals of equal {equal}."
    )
    yield (
        "Team difference was the mean distance between the speakers' scores in an interval, "
        f"for {features(rows)}."
    )
    yield "Its curve gave Yu et al.'s Max, Min, absMax and absMin."
    yield "The slope is Entrain's own measure."
    moved = "rotations" if used.keep_order else "shuffles"
    yield f"Chance came from {used.shuffles:,} {moved} of each speaker's utterances."
    if rows["feature"].str.startswith("function_words").any():
        yield "For function words, only utterances of similar length changed places."
    if (rows["family"] == "style").any():
        yield "For style scores, the effect of a shared trend in utterance length stayed in place."
    yield "A trend that all speakers shared stayed in place."
    yield "For the slope, chance also allowed for changes in the speakers' own variance."
    yield "The other four were not tested against chance."
