"""The lessons of the Learn page. Each one's figure and numbers fit a projector's 1280 by 720."""

from typing import Any

import streamlit as st

from entrain_core.lessons import contour, following, guessing, noise, pair
from entrain_core.lessons.matrices import AlignmentSteps, sequence_matrices
from entrain_core.lessons.replies import DIALOGUE, dialogue_scores
from entrain_core.measures.registry import MEASURES
from entrain_core.speech.audio import wav_bytes
from entrain_core.study.folder import Study
from entrain_core.views.base import View
from entrain_core.views.sentences import two_places
from pages.widgets import page
from pages.widgets.own_voice import own_voice
from pages.widgets.results import draw, draw_abreast, introduce, metric, show_notes
from pages.widgets.tables import show_table
from pages.widgets.text import plain
from pages.widgets.view_cache import call_view
from pages.widgets.widget_state import held, kept

_TERMS = {
    "c0": ("Height (c0)", 4.0, "The accent's height above the baseline at the stressed syllable."),
    "c1": ("Tilt (c1)", 0.0, "Above 0 the accent rises; below 0 it falls."),
    "c2": ("Arch (c2)", -4.0, "Below 0 it makes a peak; above 0 a valley."),
    "c3": ("Twist (c3)", 0.0, "Bends the two ends in opposite directions."),
}

_HINT = "Each letter is a label. For longer labels, put spaces between them: H* L- H%"


def slider(label: str, key: str, span: tuple[Any, Any, Any], value: Any, hint: str) -> Any:
    """``span`` is the least value, the greatest and the step."""
    least, most, step = span
    return st.slider(label, least, most, value, step, help=hint, **kept(key))


def _seed(key: str) -> int:
    seed = held(key, 0)
    if type(seed) is not int or seed < 0:
        seed = st.session_state[key] = 0
    return seed


def question(asked: str, answer: str) -> None:
    with st.container(border=True):
        st.markdown(f":material/lightbulb: **Try it.** {asked}")
        st.expander("Answer", type="compact").markdown(answer)


def pair_lesson() -> None:
    st.markdown(
        "**Three ways to talk alike.** Two speakers can be *close* to each other (proximity), get "
        "*closer* over time (convergence), or go up and down *together* (synchrony). Set how much "
        "of each this simulated pair has in its pitch, and see what Entrain's measures make of it. "
        "For all three, higher means more entrainment."
    )
    controls, shown = st.columns([1, 3], gap="medium")
    with controls:
        near = slider("Proximity", "proximity", (0.0, 1.0, 0.1), 0.5, "Narrows the mean gap.")
        hint = "Above 0 the gap closes over time; below 0 it opens."
        closing = slider("Convergence", "convergence", (-1.0, 1.0, 0.1), 0.0, hint)
        hint = "How much a turn follows the rise or fall of the one before."
        together = slider("Synchrony", "synchrony", (-0.9, 0.9, 0.1), 0.0, hint)
    view = call_view(pair.simulated_pair, proximity=near, convergence=closing, synchrony=together)
    with shown:
        draw(view, "simulated_pair")
    found = view.tables["measures"].itertuples()
    for column, row, unit in zip(st.columns(3, gap="large"), found, (" Hz", "", ""), strict=True):
        about = MEASURES[row.Index]
        written = (lambda hertz: f"{hertz:.0f}") if unit else two_places
        with column:
            metric(
                about.title,
                written(row.value) + unit,
                f"chance {written(row.baseline)}{unit} (mean of {row.n} such pairs)",
                f"{about.definition} Chance: {about.baseline}.",
            )
    question(
        "Can two speakers be in step while staying far apart? And what does a closing gap do to "
        "synchrony, when the Synchrony slider is at 0?",
        "Yes: Proximity 0 with Synchrony 0.9 gives two distant lines that move together. A closing "
        "gap makes one voice rise while the other falls, so their correlation turns negative, but "
        "the chance level falls too. That is why Entrain gives no single score, and sets "
        "every value beside what chance gives.",
    )


def contour_lesson() -> None:
    st.markdown(
        "**A melody is a line plus a curve.** A phrase drifts along a straight *baseline*, and "
        "each stressed word adds a small curve to it, the *cubic* c0 + c1·t + c2·t² + c3·t³. "
        "Entrain fits both to measured pitch, and sorts the shapes into classes. Here you go the "
        "other way, from numbers to a sound."
    )
    columns, cubic = st.columns(5, gap="medium"), []
    with columns[0]:
        hint = "How many semitones the baseline rises over the phrase."
        slope = slider("Baseline slope", "slope", (-8.0, 8.0, 0.5), -3.0, hint)
    for column, (key, (label, value, hint)) in zip(columns[1:], _TERMS.items(), strict=True):
        with column:
            cubic.append(slider(label, key, (-6.0, 6.0, 0.5), value, hint))
    draw(view := call_view(contour.built_contour, slope=slope, cubic=cubic), "built_contour")
    names, sound = st.columns(2, vertical_alignment="center")
    names.markdown(plain(view.sentences[0]))
    sound.audio(wav_bytes(contour.hummed(contour.build(slope, cubic)), contour.RATE))
    question(
        "Make it sound like a surprised “Really?”. Which numbers did you need?",
        "A rise late in the word: try Height 0, Tilt 4 and Arch 3. Now change only the baseline "
        "slope. It sounds different, but the accent keeps its name: the baseline is taken out "
        "before accents are compared.",
    )
    with page.showing_errors():
        own_voice()


def matrices_lesson() -> None:
    st.markdown(
        "**Finding a tune inside another.** Once each contour has a class, a turn is a sequence of "
        "labels. *Levenshtein* counts the edits that turn one whole sequence into the other. "
        "*Local alignment* looks for runs that both have, wherever they lie. The example is "
        "Reichel and Cole's."
    )
    left, middle, right, last = st.columns([2, 2, 3, 2], vertical_alignment="center")
    first = left.text_input("One sequence", "efgab", max_chars=120, help=_HINT, **kept("one"))
    second = middle.text_input("Another", "abcdefg", max_chars=120, **kept("other"))
    crossing = last.toggle(
        "Allow crossing", True, help="Runs may come in another order.", **kept("crossing")
    )
    walk, state = AlignmentSteps.typed(first, second, crossing=crossing), st.session_state
    if state.setdefault("walk", (first, second, crossing)) != (first, second, crossing):
        state.update(walk=(first, second, crossing), step=walk.steps)
    with right:
        hint = "Drag it to the left, then go forward with the right arrow key."
        step = slider("Step", "step", (1, walk.steps, 1), walk.steps, hint)
    view = call_view(sequence_matrices, first=first, second=second, crossing=crossing, step=step)
    found = view.tables["similarity"].iloc[0]
    for column, name in zip(
        st.columns(2, gap="large"), ("local_alignment", "levenshtein"), strict=True
    ):
        with column:
            about = MEASURES[name]
            st.markdown(f"{about.title}: **{two_places(found[name])}**", help=about.definition)
            draw(view, f"{name}_matrix")
    introduce(view)
    st.caption(
        "Both run from 0 to 1, and higher is more alike. For sequences of equal length, local "
        "alignment is the mean of both directions. A single label is too short for a run."
    )
    question(
        "Compare `abcd` with `cdab`, and then with `dcba`. Which measure hears an echo in each?",
        "In `cdab` both halves come back in swapped order: local alignment gives 1 and Levenshtein "
        "0. In `dcba` the same labels occur but no two in a row, so both give 0.",
    )


def replies_lesson() -> None:
    introduction, editor = st.columns([5, 1])
    introduction.markdown(
        "**From one reply to a curve.** The model has learnt to tell a true next utterance from a "
        "random one. Its score *g* is the probability that a reply belongs. Cut the dialogue into "
        "four intervals, and average each speaker's scores in each. The distance between the "
        "speakers is the *team difference*. If it falls, they converge."
    )
    typed = editor.popover("Edit the dialogue", width="stretch").text_area(
        "One utterance a line, after its speaker and a colon",
        DIALOGUE,
        height=400,
        width=520,
        max_chars=5000,
        help="The figures follow when you click outside this field.",
        **kept("dialogue"),
    )
    with st.spinner("Loading the model and scoring"):
        view = call_view(dialogue_scores, dialogue=typed)
    scores = view.tables["reply_scores"]
    columns = {
        "speaker": st.column_config.TextColumn("Speaker", width=60),
        "text": st.column_config.TextColumn("Utterance", width=285),
        "interval": None,
        "g": st.column_config.ProgressColumn(
            "Score g", format="%.2f", min_value=0, max_value=1, width=100
        ),
    }
    left, right = st.columns(2)
    with left:
        show_table(scores, "reply_scores", column_config=columns, row_height=24, height=400)
    with right:
        draw(view, "lesson_scores")
        draw(view, "lesson_curve")
    show_notes(view)

    st.markdown(
        "To score a reply, the model adds to each word a blend of a few shared patterns, the "
        "*stylebook*, and then matches the reply's words with those before it."
    )
    scored = scores.dropna(subset="g")
    line = st.selectbox(
        "Look inside the score of",
        scored.index.tolist(),
        len(scored) - 1,
        # The number keeps apart two lines that read the same.
        format_func=lambda n: f"{n + 1}. {scores.at[n, 'speaker']}: {scores.at[n, 'text']}",
        help="Each row below shows where one word of this reply looks in the talk before it.",
        **kept("line"),
    )
    draw(call_view(dialogue_scores, dialogue=typed, line=line), "reply_attention")
    question(
        "Edit the dialogue so that A's lines have nothing to do with the talk either. What happens "
        "to the team difference at the start?",
        "It shrinks, though nobody is answering anybody. Team difference asks whether speakers "
        "score **alike**, not whether they score **high**. Entrain reports the height separately, "
        "as Response match.",
    )


def prepare(_study: Study) -> None:
    noise.stepwise_noise()


def noise_lesson() -> None:
    st.markdown(
        f"**Finding effects in pure noise.** Each figure runs {noise.STUDIES} studies of random "
        "numbers. An honest test at p < .05 finds an effect in about 5% of them: the dotted line. "
        "Orange is the procedure of the original papers, and blue is what Entrain does by default."
    )
    seed = _seed("noise")
    left, right = st.columns(2, gap="large")
    with left:
        size, share = st.columns(2)
        with size:
            hint = "How many pairs of chunks each dialogue gives."
            pairs = slider("Pairs per dialogue", "pairs", (10, 200, 10), 50, hint)
        with share:
            hint = "The share of all variation that is due to which dialogue a pair is in."
            common = slider("Dialogues differ by (%)", "differ", (0, 20, 1), 5, hint)
        _false_findings(
            call_view(noise.pooled_noise, pairs=pairs, dialogue_share=common / 100, seed=seed)
        )
        st.markdown(
            f"**Pooling.** {noise.DIALOGUES} dialogues are split into two conditions. Counting "
            "each pair of chunks as fresh evidence ignores that they come from the same people."
        )
    with right:
        hint = "Yu et al. choose among 4 or 8 convergence variables."
        candidates = slider("Predictors to choose from", "candidates", (1, 12, 1), 8, hint)
        _false_findings(call_view(noise.stepwise_noise, candidates=candidates, seed=seed))
        st.markdown(
            f"**Stepwise regression.** For {noise.TEAMS} teams, the best of several predictors "
            "is picked, and then tested as if it had been the only one tried."
        )
    st.button(
        "Draw new noise",
        icon=":material/casino:",
        on_click=st.session_state.update,
        args=({"noise": seed + 1},),
    )
    question(
        "Do more pairs per dialogue cure the pooled test? When are the two orange lines honest?",
        "More pairs make it worse: the test grows ever surer of differences that are only those "
        "between a few dialogues. It is honest only if dialogues don't differ at all, and stepwise "
        "regression only if there is one predictor, and so nothing to choose.",
    )


def _false_findings(view: View) -> None:
    draw(view, *view.figures)
    shares = view.tables["false_findings"]["share"]
    hint = "The share of the studies with p < .05. It varies by a point or two by luck."
    for column, (title, share) in zip(st.columns(2), shares.items(), strict=True):
        with column:
            st.metric(str(title), f"{share:.0%}", help=hint)


def following_lesson() -> None:
    st.markdown(
        "**Who follows whom, and for how long.** Entrainment has a direction: B can follow A while "
        "A goes their own way. It also decays: the partner's last turn pulls more than earlier "
        "ones. Entrain measures each direction apart, and against the turn at each distance."
    )
    controls, shown = st.columns([1, 3], gap="medium")
    with controls:
        hint = "How much of this speaker's rise and fall comes from the partner's earlier turns."
        a = slider("A follows B", "a_follows", (0.0, 1.0, 0.1), 0.0, hint)
        b = slider("B follows A", "b_follows", (0.0, 1.0, 0.1), 0.8, hint)
        hint = "After this many turns, a partner's turn has half its pull."
        memory = slider("Half-life (turns)", "half_life", (0.5, 6.0, 0.5), 2.0, hint)
    view = call_view(following.following_pair, a_follows=a, b_follows=b, half_life=memory)
    with shown:
        draw_abreast(view, "following_pair", "decay")
    about = MEASURES["turn_synchrony"]
    for column, row in zip(st.columns(2), view.tables["directions"].itertuples(), strict=True):
        with column:
            metric(
                "Synchrony of {} after {}".format(*row.Index),
                two_places(row.value),
                f"chance {two_places(row.baseline)} (mean of {row.n} such pairs)",
                about.definition,
            )
    question(
        "Can you tell from the left figure alone who follows whom? And why does B's synchrony "
        "fall when the half-life grows, though B follows as much as before?",
        "Hardly: two lines that move together look the same whoever leads, so the direction has to "
        "be measured. With a long memory, B's pitch is shared out over many of A's turns, and the "
        "last one explains less of it. A measure of adjacent turns alone misses slow following.",
    )


def guessing_lesson() -> None:
    st.markdown(
        "**Real pair or surrogate?** In a real pair, each turn's pitch follows the one before. A "
        "*surrogate* pair joins two speakers who never met, so any likeness is chance. A coin "
        "decides which you get. Can you tell them apart by eye?"
    )
    state, seed, guesses = st.session_state, _seed("game"), held("guesses", "")
    if not (isinstance(guesses, str) and set(guesses) <= set(guessing.KINDS)):
        guesses = state.guesses = ""
    guesses, anew = guesses[: guessing.ROUNDS], {"game": seed + 1, "guesses": ""}
    controls, shown = st.columns([1, 3], gap="medium")
    strength = controls.slider(
        "Synchrony of real pairs",
        *(0.0, 0.9, 0.4, 0.1),
        help="Lower is harder. A change starts a new game.",
        on_change=state.update,
        args=(anew,),
        **kept("strength"),
    )
    view = call_view(guessing.guessing_game, synchrony=strength, seed=seed, guesses=guesses)
    with shown:
        draw(view, "pair_to_judge")
    controls.caption(f"Round {min(len(guesses) + 1, guessing.ROUNDS)} of {guessing.ROUNDS}")
    with controls, st.container(horizontal=True):
        if len(guesses) < guessing.ROUNDS:
            for letter, label in (("r", "Real"), ("s", "Surrogate")):
                st.button(
                    label,
                    type="primary",
                    on_click=state.update,
                    args=({"guesses": guesses + letter},),
                )
        else:
            st.button("Play again", icon=":material/casino:", on_click=state.update, args=(anew,))
    played = view.tables["rounds"]
    verdict, *tallies = st.columns([2, 1, 1])
    with verdict:
        introduce(view)
    for column, (who, name) in zip(
        tallies, (("You", "guess"), ("The measure", "measure_guess")), strict=True
    ):
        with column:
            right = (played[name] == played["truth"]).sum()
            hint = "The measure says “real” above half the real pairs' synchrony."
            metric(who, f"{right} of {len(played)}", f"a coin gets {len(played) / 2:g}", hint)
    question(
        "Set the synchrony to 0, and play as a class. Does anyone get 8 or more right?",
        "Among 20 players, probably yes: each has a chance of 5.5%, though there is nothing to "
        "see. Surrogates show stretches of striking likeness too. That is why Entrain sets every "
        "value beside chance, and tests over many conversations.",
    )
