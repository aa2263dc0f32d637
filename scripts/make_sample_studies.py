"""Analyze the synthetic samples, so that the dashboard opens on them with no wait.

usage: python -m scripts.make_sample_studies

Run it after any change to a sample or to how results are computed; a test says when.
"""

import shutil
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from entrain_core.bundle import bundled
from entrain_core.study import style_tables
from entrain_core.study.folder import Study
from entrain_core.study.pipeline import analyze

DESIGNS: dict[str, dict[str, Any]] = {
    "demo": {"conditions": ["condition"], "outcomes": ["task_score", "rapport", "liking"]},
    "teams": {
        "outcomes": [
            "team_processes",
            "task_conflict",
            "process_conflict",
            "relationship_conflict",
        ],
    },
}
# The rest can be made again, or comes from the sample's own folder when it is first opened.
SHIPPED = ("*.json", "*.toml", "corpus/*/*", "results/tables/*/*", f"{style_tables.FOLDER}/*/*")


def analyzed(sample: str, folder: Path) -> Study:
    """A study of a sample, with its files inside it as the dashboard's copy has them."""
    sources = Study.create(folder).path / "sources"
    shutil.copytree(bundled("assets", sample), sources)
    return analyze(sources, folder, **DESIGNS[sample])


def write_archive(study: Study, target: Path) -> None:
    """One compressed file for all, since the many small tables have much in common."""
    with tarfile.open(target, "w:xz") as archive:
        for file in sorted(file for pattern in SHIPPED for file in study.path.glob(pattern)):
            member = tarfile.TarInfo(file.relative_to(study.path).as_posix())
            member.size = file.stat().st_size
            with file.open("rb") as content:
                archive.addfile(member, content)


def main() -> None:
    for sample in DESIGNS:
        with tempfile.TemporaryDirectory() as scratch:
            target = bundled("assets", "studies", f"{sample}.tar.xz")
            study = analyzed(sample, Path(scratch))
            for name in style_tables.QUICK:
                style_tables.style_table(study, name)
            write_archive(study, target)


if __name__ == "__main__":
    main()
