"""How fast an inventory is learned, with a simulated reviewer who knows the demo's planted accents.

Run ``python -m benchmarks.teaching``. The reviewer labels the queue's items through the same calls
as the page, and skips those whose planted shape is unknown. Accuracy is over all accents with a
known shape that the reviewer hasn't labelled. Each seed is another order of random draws.
"""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import entrain_core
from entrain_core.bundle import bundled
from entrain_core.intonation import classifier
from entrain_core.intonation.classes import level_speakers
from entrain_core.review.decisions import Span
from entrain_core.review.inventories import BY_CLASSIFIER
from entrain_core.review.reviewer import Reviewer
from entrain_core.review.sampling import in_random_order
from entrain_core.study.folder import Study
from entrain_core.study.reviewing import open_reviewer

NAME, SEEDS, STEP, MOST = "Shapes", 3, 20, 200
SHAPES = ["fall", "rise", "peak", "valley"]


def planted_shapes(study: Study) -> pd.Series:
    """Each accent's shape, in the chunks where every content word got a contour."""
    chunks = pd.read_csv(bundled("assets", "planted", "demo-chunks.csv.gz"))
    keys = ["conversation", "speaker", "start"]
    planted = study.corpus.utterances[keys].merge(chunks, "left")["shapes"].fillna("").str.split()
    accents = study.contours.query("level == 'local'").groupby("utterance").size()
    return pd.Series(
        [
            shape
            for number, count in accents.items()
            for shape in (planted[number] if len(planted[number]) == count else [None] * count)
        ]
    )


def taught(reviewer: Reviewer, truth: pd.Series, *, at_random: bool) -> pd.DataFrame:
    """Every ``STEP`` labels, the true accuracy and the one that the page shows."""
    offered: set[tuple[int, float]] = set()
    rows, count, queue = [], 0, pd.DataFrame()
    drawn = in_random_order(reviewer.learner(NAME).contours, reviewer.seed)
    while count < MOST:
        if queue.empty:
            queue = drawn if at_random else reviewer.learner(NAME).next_items(offered)
        row, queue = next(queue.itertuples()), queue[1:]
        offered.add((row.utterance, row.start))
        item = reviewer.find(row.utterance, "local", Span(row.start, row.end))
        if item and pd.notna(truth[row.Index]):
            reviewer.label(item, NAME, truth[row.Index])
            if (count := count + 1) % STEP == 0:
                learner = reviewer.learner(NAME)
                is_tested = (learner.labelled["source"] == BY_CLASSIFIER) & truth.notna()
                right = (learner.labelled["label"] == truth)[is_tested].mean()
                rows.append((count, right, learner.accuracy.accuracy, learner.accuracy.n))
    return pd.DataFrame(rows, columns=["labels", "true", "shown", "tested"])


def ceiling(reviewer: Reviewer, truth: pd.Series) -> float:
    """With all labels, cross-validated by speaker."""
    learner, known = reviewer.learner(NAME), truth.notna().to_numpy()
    labels = pd.Index(SHAPES).get_indexer(truth[known])
    examples = classifier.Examples(learner.features[known], labels, np.ones(len(labels)))
    speakers = level_speakers(learner.contours, reviewer.imported.speakers, "local")[known]
    nothing = examples.take(labels[:0])
    predicted = classifier.cross_predict(nothing, examples, speakers, examples.features, speakers)
    return float((predicted == labels).mean())


def main(folder: Path) -> None:
    study = entrain_core.analyze(bundled("assets", "demo"), folder / "demo", only="intonation")
    truth = planted_shapes(study)
    names = study.contours.query("level == 'local'")["class_name"].reset_index(drop=True)
    print(f"The classes alone: {(names == truth)[truth.notna()].mean():.1%} of {truth.count():,}")
    for start, labels, at_random in (
        ("the classes", [], False),
        ("the classes", [], True),
        ("nothing", SHAPES, False),
    ):
        runs = []
        for seed in range(SEEDS):
            copy = Study(shutil.copytree(study.path, folder / f"{start}-{at_random}-{seed}"))
            reviewer = replace(open_reviewer(copy, "Simulated"), seed=seed)
            reviewer.define(NAME, "local", labels)
            runs.append(taught(reviewer, truth, at_random=at_random).assign(seed=seed))
        table = pd.concat(runs)
        means = table.groupby("labels")[["true", "shown", "tested"]].mean()
        at_200 = table.query("labels == 200")["true"]
        print(f"\nFrom {start}, in {'random order' if at_random else 'the queue'}:")
        print(means.round(3).T.to_string())
        print(f"At 200 labels {at_200.min():.1%} to {at_200.max():.1%} over the seeds")
    print(f"\nWith all labels: {ceiling(reviewer, truth):.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
