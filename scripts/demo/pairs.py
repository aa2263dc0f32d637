"""The spoken demo: twelve synthetic pairs, each in a cooperative and a competitive game."""

from collections import defaultdict
from pathlib import Path
from random import Random

import parselmouth
from parselmouth.praat import call

from scripts.demo.game import SPEAKERS, Game
from scripts.demo.performance import Chunk, Person, perform
from scripts.demo.sound import seed_praat, track, write_opus
from scripts.demo.tables import Tables, rating, write_tables

PAIRS = 12
STRENGTHS = {"cooperative": (0.65, 0.95), "competitive": (0.0, 0.25)}
ROLES = {"A": "director", "B": "matcher"}
# Per voice, the ranges of the speakers' formant ratio and pitch (Hz).
BUILDS = {"ljspeech": ((0.92, 1.06), (180, 230)), "john": ((0.94, 1.08), (105, 135))}
CASTS = (("ljspeech", "john"), ("john", "ljspeech"), ("ljspeech", "ljspeech"), ("john", "john"))


def make_pairs(assets: Path, seed: int, cache: Path, pairs: int = PAIRS) -> None:
    """Write ``demo/``, and what was planted in it to ``planted/``."""
    folder = assets / "demo"
    folder.mkdir(parents=True, exist_ok=True)
    seed_praat(seed)
    tables: Tables = defaultdict(list)
    for number in range(pairs):
        team = f"pair{number + 1:02}"
        rng = Random(f"{seed} {team}")
        people = _cast(number, rng)
        wordiness = rng.uniform(0, 0.5)
        for condition, limits in STRENGTHS.items():
            name = f"{team}-{condition}"
            strength = round(rng.uniform(*limits), 2)
            _add_metadata(tables, name, team, condition, strength, people, rng)
            script = Game(condition, strength, wordiness, Random(f"{seed} {name} words")).write()
            chunks = perform(script, people, strength, Random(f"{seed} {name} speech"), cache)
            _write_conversation(folder, name, chunks, people)
            tables["planted/demo-chunks.csv.gz"] += [_planted_tune(name, chunk) for chunk in chunks]
    write_tables(assets, tables)


def _cast(number: int, rng: Random) -> dict[str, Person]:
    """Two people, one from each half of their voice's range, so that they never sound the same."""
    people = {}
    sizes = rng.sample([rng.uniform(0, 0.25), rng.uniform(0.75, 1)], 2)
    for index, (speaker, voice) in enumerate(
        zip(SPEAKERS, CASTS[number % len(CASTS)], strict=True)
    ):
        ratio, pitch = (low + sizes[index] * (high - low) for low, high in BUILDS[voice])
        code = f"P{2 * number + index + 1:02}"
        people[speaker] = Person(code, voice, ratio, pitch, rng.uniform(0.92, 1.04))
    return people


def _add_metadata(
    tables: Tables,
    name: str,
    team: str,
    condition: str,
    strength: float,
    people: dict[str, Person],
    rng: Random,
) -> None:
    """Outcomes are straight lines in the planted strength, plus noise."""
    tables["planted/demo"].append({"conversation": name, "strength": strength})
    tables["demo/conversations"].append(
        {
            "conversation": name,
            "team": team,
            "condition": condition,
            "task_score": round(rng.gauss(50 + 40 * strength, 6)),
            "rapport": rating(2.8 + 3.5 * strength, 0.6, 7, rng),
            "synthetic": "yes",
        }
    )
    for speaker, person in people.items():
        tables["demo/speakers"].append(
            {
                "conversation": name,
                "speaker": speaker,
                "role": ROLES[speaker],
                "person": person.code,
                "voice": person.voice,
                "liking": round(rating(3 + 3 * strength, 0.9, 7, rng)),
            }
        )


def _planted_tune(name: str, chunk: Chunk) -> dict[str, object]:
    return {
        "conversation": name,
        "speaker": chunk.line.speaker,
        "start": round(chunk.start, 3),
        "copied": int(chunk.tune.generation > 0),
        "slopes": " ".join(chunk.tune.slopes),
        "shapes": " ".join(chunk.tune.all_shapes),
    }


def _write_conversation(
    folder: Path, name: str, chunks: list[Chunk], people: dict[str, Person]
) -> None:
    duration = round(chunks[-1].end + 0.6, 1)
    tiers: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    for speaker, person in people.items():
        own = [chunk for chunk in chunks if chunk.line.speaker == speaker]
        write_opus(folder / f"{name}_{speaker}.opus", track(own, person, duration))
        for chunk in own:
            words = [word for phrase in chunk.phrases for word in phrase.words]
            tiers[speaker].append((chunk.start, chunk.end, chunk.line.text))
            for (start, end), word in zip(chunk.word_times, words, strict=True):
                tiers[f"{speaker} - words"].append((start, end, word))
            tiers[f"{speaker} - acts"].append((chunk.start, chunk.end, chunk.line.act))
    _write_textgrid(folder / f"{name}.TextGrid", tiers, duration)


def _write_textgrid(
    path: Path, tiers: dict[str, list[tuple[float, float, str]]], duration: float
) -> None:
    grid = parselmouth.TextGrid(0, duration, list(tiers), [])
    for tier, intervals in enumerate(tiers.values(), start=1):
        edges = {round(time, 3) for start, end, _ in intervals for time in (start, end)}
        for edge in sorted(edges):
            call(grid, "Insert boundary", tier, edge)
        for start, end, label in intervals:
            interval = call(grid, "Get interval at time", tier, (start + end) / 2)
            call(grid, "Set interval text", tier, interval, label)
    grid.save_as_short_text_file(str(path))
