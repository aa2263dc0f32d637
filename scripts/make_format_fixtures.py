"""Make the tiny synthetic study that tests keep of the present format version.

usage: python -m scripts.make_format_fixtures

Run it once, when a format is released. Later versions of Entrain must open the folder as it is, so
never make an older format's again.
"""

import json
import shutil
import tempfile
from pathlib import Path

import soundfile

from benchmarks.recorded_corpus import write_recorded
from entrain_core.measures.families import FAMILIES, STATISTICS
from entrain_core.study.corpus_input import read_corpus
from entrain_core.study.folder import Study
from entrain_core.study.index import FORMAT
from entrain_core.study.pipeline import analyze, update
from entrain_core.study.reviewing import open_reviewer
from entrain_core.study.store import MODELS
from entrain_core.style.config import preset
from entrain_core.style.model import load_model
from entrain_core.style.training.cross_fitting import train_single

TINY = preset(
    "default",
    pieces=60,
    word_vectors=False,
    width=8,
    stylebook_size=4,
    heads=1,
    encoder_layers=1,
    encoder_width=8,
    aggregation_width=4,
    epochs=2,
)
CONTEXT, RESPONSE = ["the moon lane", "a mill in wine"], "and loom mule it"
LEFT_OUT = shutil.ignore_patterns(".*", "*.csv", "cache", "jobs")


def reviewed_study(folder: Path) -> Study:
    """A little of all that a study can hold: every family, a trained model and reviews."""
    study = Study.create(folder)
    sources = write_recorded(study.path / "sources", conversations=4, utterances=12)
    for file in sources.glob("*.wav"):
        samples, rate = soundfile.read(file)
        soundfile.write(file.with_suffix(".ogg"), samples, rate, "OPUS", compression_level=0.97)
        file.unlink()
    train_single(read_corpus(sources), study.path / MODELS / "tiny", TINY)
    analyze(
        sources, folder, jobs=1, condition="game", outcomes=["score"], style={"trained": "tiny"}
    )
    reviewer = open_reviewer(study, "synthetic reviewer")
    first, *_, last = reviewer.look(2).items
    reviewer.note(first, "a synthetic note")
    reviewer.fix_f0(last, "halve", last.span)
    reviewer.correct(last, "text", "and the moon in the lane")
    update(study, jobs=1)
    return study


def summary(study: Study) -> dict[str, object]:
    """What a test expects to find in the study."""
    model, study = load_model(study.path / MODELS / "tiny"), study.as_analyzed()
    return {
        "current": [part for part in [*FAMILIES, STATISTICS] if study.has_results(part)],
        "rows": {name: len(table) for name, table in study.corpus.tables().items()},
        "decisions": len(study.decided.log) if study.decided else 0,
        "tests": len(study.tests),
        "contours": len(study.contours),
        "sum of values": float(study.measures["value"].sum()),
        "sum before review": float(study.unreviewed.measures["value"].sum()),
        "score": float(model.score([CONTEXT], [RESPONSE])[0]),
    }


def main() -> None:
    kept = Path(__file__).parent.parent / "tests" / "fixtures" / f"format-{FORMAT}"
    if kept.exists():
        raise SystemExit(f"{kept} is the record of a released format, and is never made again.")
    with tempfile.TemporaryDirectory() as scratch:
        study = reviewed_study(Path(scratch))
        shutil.copytree(study.path, kept, ignore=LEFT_OUT)
        shutil.copy(study.path / "sources" / "conversations.csv", kept / "sources")
        text = json.dumps(summary(study), indent=1) + "\n"
        (kept / "expected.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
