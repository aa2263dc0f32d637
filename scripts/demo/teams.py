"""The text sample: synthetic teams of three and four, with planted convergence and surveys."""

from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path
from random import Random

from scripts.demo import flood
from scripts.demo.priming import choose_modifier
from scripts.demo.tables import Tables, rating, write_tables
from scripts.demo.wording import converged, say

TEAMS = 48
UTTERANCES_PER_MEMBER = 48
MEMBERS = "ABCD"
# The same in every team, so that members start no further apart than non-partners do.
FIRST_TRAIT = {"A": 1.0, "B": 0.0, "C": 1.0, "D": 0.0}
ROLES = ("navigator", "builder", "medic", "scout")
TOPIC_LENGTH = 48
SECONDS_PER_WORD = 0.3
# Five-point scales: the score with no convergence, the change with full convergence, and noise.
# Relationship conflict is the control: nothing is planted in it.
OUTCOMES = {
    "team_processes": (3.0, 1.4, 0.3),
    "task_conflict": (2.9, -1.0, 0.35),
    "process_conflict": (2.6, -0.9, 0.4),
    "relationship_conflict": (1.9, 0.0, 0.35),
}


def make_teams(assets: Path, seed: int) -> None:
    """Write ``teams/``, and what was planted in it to ``planted/``."""
    tables: Tables = defaultdict(list)
    for number in range(TEAMS):
        name = f"team{number + 1:02}"
        rng = Random(f"{seed} {name}")
        members = MEMBERS[: 3 + number % 2]
        strength = round(rng.betavariate(0.5, 0.5), 2)  # Mostly near 0 or 1.
        surveys = {
            outcome: rating(base + effect * strength, noise, 5, rng)
            for outcome, (base, effect, noise) in OUTCOMES.items()
        }
        tables["planted/teams"].append({"conversation": name, "strength": strength})
        tables["teams/conversations"].append(
            {"conversation": name, "team": name, "team_size": len(members)}
            | surveys
            | {"synthetic": "yes"}
        )
        tables["teams/speakers"] += [
            {"conversation": name, "speaker": member, "role": role, "person": f"{name}{member}"}
            for member, role in zip(members, ROLES, strict=False)
        ]
        tables["teams/utterances"] += _discussion(name, members, strength, rng)
    write_tables(assets, tables)


def _discussion(name: str, members: str, strength: float, rng: Random) -> list[dict[str, object]]:
    """Members start apart on one trait, and move ``strength`` of the way to a shared value.

    The trait sets both how wordy a member is and how often they take up the team's topic,
    instead of making an aside about something else.
    """
    shared = rng.uniform(0.75, 1.0)
    asides_due = {member: rng.random() for member in members}
    length = UTTERANCES_PER_MEMBER * len(members)
    rows: list[dict[str, object]] = []
    speaker, move, clock = "", flood.PROPOSE, 0.0
    topic = flood.any_topic(rng)
    modifiers: list[tuple[str, str]] = []
    # In rotation, so that no aside repeats what was just said.
    asides = [aside.strip() for aside in flood.ASIDES.split("|")]
    remarks = cycle(rng.sample(asides, len(asides)))
    for index in range(length):
        speaker = rng.choice([member for member in members if member != speaker])
        trait = converged(FIRST_TRAIT[speaker], shared, strength, index / (length - 1))
        if index % TOPIC_LENGTH == 0:
            topic = flood.any_topic(rng)
        # Asides are spread evenly, so that a few utterances already show a member's trait.
        asides_due[speaker] += 1 - trait
        if asides_due[speaker] >= 1:
            asides_due[speaker] -= 1
            # As long as other turns, or chance, which is matched on length, would absorb them.
            act, text = "aside", " ".join(islice(remarks, rng.randint(2, 4)))
        else:
            modifier = choose_modifier(speaker, modifiers, rng)
            slots = {slot: f"{modifier} {noun}" for slot, noun in topic.items()}
            act, text = move.act, say(move, trait, rng, **slots)
            if any(phrase in text.lower() for phrase in slots.values()):
                modifiers.append((speaker, modifier))
            move = rng.choice(flood.REPLIES[act])
        start = clock + rng.lognormvariate(-0.6, 0.7)
        clock = start + SECONDS_PER_WORD * len(text.split()) * rng.uniform(0.85, 1.15)
        rows.append(
            {
                "conversation": name,
                "speaker": speaker,
                "start": round(start, 1),
                "end": round(clock, 1),
                "dialogue_act": act,
                "text": text,
            }
        )
    return rows
