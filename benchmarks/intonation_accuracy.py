"""How well planted shapes, real calls' classes and stressed syllables are found.

Run ``python -m benchmarks.intonation_accuracy``.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

import entrain_core
from benchmarks import SHARED
from benchmarks.intonation_planted import planted_corpus
from entrain_core.intonation.chunks import utterance_chunks
from entrain_core.intonation.classes import LEVELS, find_classes, level_features, level_speakers
from entrain_core.intonation.diagnostics import stability_sentence
from entrain_core.intonation.lexicon import Lexicon
from entrain_core.intonation.preprocessing import from_table
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.stress import stressed_middle
from entrain_core.intonation.tracking import track_conversation
from entrain_core.study.reviewing import stored_classes

SETTINGS = IntonationSettings()


def planted_shapes(folder: Path) -> None:
    for words in ((3, 6), (2, 2), (1, 1)):
        scores, counts = [], []
        for seed in range(10):
            corpus, truth = planted_corpus(folder, seed, 360 // sum(words), words)
            study = entrain_core.analyze(
                corpus, folder / f"{words[0]}-{seed}", only="intonation", jobs=1
            )
            found = study.contours.query("level == 'local'")["contour_class"]
            scores.append(adjusted_rand_score(truth, found.to_numpy(int)))
            counts.append(found.nunique())
        print(
            f"Planted, {words[0]} to {words[1]} accents per phrase, 10 corpora: adjusted Rand "
            f"{np.mean(scores):.2f} (lowest {min(scores):.2f}), 4 classes in {counts.count(4)}"
        )


def real_calls(folder: Path) -> None:
    corpus = entrain_core.read_corpus(SHARED / "corpora" / "harper-valley")
    study = entrain_core.analyze(corpus, folder / "calls", only="intonation", jobs=1)
    contours, stability = study.contours, study.table("stability")
    print(study.table("skipped").groupby(["level", "note"]).size().to_string())
    for level in LEVELS:
        sizes = contours[contours["level"] == level]["class_name"].value_counts().to_dict()
        print(f"Real calls, {level}: {sizes}")
        classes = stored_classes(study).of(level)
        assert classes
        print(" ", stability_sentence(stability[stability["level"] == level]))
        features = level_features(contours, level)
        people = level_speakers(contours, corpus.speakers, level)
        for name, units in (("speakers", people), ("contours", np.arange(len(people)))):
            rng, scores, counts = np.random.default_rng(2024), [], []
            for _ in range(100):
                drawn = rng.integers(units.max() + 1, size=units.max() + 1)
                rows = np.concatenate([np.flatnonzero(units == unit) for unit in drawn])
                found = find_classes(level, features[rows], people[rows], SETTINGS)
                assert found
                labels = (
                    each.distances(features).argmin(axis=1) for each in (classes, found.classes)
                )
                scores.append(adjusted_rand_score(*labels))
                counts.append(len(found.classes.names))
            print(
                f"  All anew in 100 bootstrap samples of {name}: adjusted Rand "
                f"{np.mean(scores):.2f}, the same number in {counts.count(len(classes.names))}"
            )


def stressed_syllables() -> None:
    """With the phone tier hidden, how far is time 0 from where that tier puts it?"""
    corpus = entrain_core.read_corpus(SHARED / "corpora" / "aligned-speech")
    errors = []
    for _, part in corpus.by_conversation():
        tracks = from_table(track_conversation(part, SETTINGS)["f0"])
        lexicon = Lexicon.of(part.words["word"], "en", SETTINGS)
        for chunk in utterance_chunks(part, SETTINGS):
            for word in chunk.words:
                stress = lexicon.stress(word.label)
                if stress and stress.syllables > 1 and chunk.within("phones", word):
                    raw = tracks[chunk.utterance]
                    known = stressed_middle(word, chunk, raw, lexicon)[0]
                    found = stressed_middle(word, replace(chunk, tiers={}), raw, lexicon)[0]
                    errors.append((abs(found - known), abs(word.middle - known)))
    ours, middle = 1000 * np.mean(errors, axis=0)
    print(
        f"Stressed syllables of {len(errors)} longer words: {ours:.0f} ms from the phone tier's on "
        f"average; the word's middle is {middle:.0f} ms from it"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        planted_shapes(Path(scratch))
        real_calls(Path(scratch))
    stressed_syllables()
