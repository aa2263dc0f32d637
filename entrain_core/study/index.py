"""``study.json``: the format version, the stored corpus, and what each result was computed from."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

FORMAT = 2
INDEX = "study.json"

Digest = Annotated[str, StringConstraints(pattern="^[0-9a-f]{20}$")]


class State(BaseModel):
    """What a study held at one moment.

    Attributes:
        corpus: The name of the corpus's folder.
        settings: All settings, as TOML.
        decisions: The length of the review log, to which rows are only added.
        last_decision: The id of its last row.
        resegmentations: The ids of the decisions that split, merge, add or remove utterances.
            They hold in the state before review too, so that both number utterances alike.
    """

    model_config = ConfigDict(frozen=True)

    corpus: Digest
    settings: str
    decisions: int = 0
    last_decision: str = ""
    resegmentations: tuple[str, ...] = ()

    @property
    def numbering(self) -> tuple[str, ...]:
        """All that decides which utterance has which number."""
        return self.corpus, *self.resegmentations


class Result(BaseModel):
    """The stored tables of one family or of the statistics, and all that they depend on.

    Attributes:
        folder: The name of the tables' folder.
        state: A state of the study that gives these tables. Outdated results are drawn with it.
        version: The analysis version.
        inputs: A fingerprint of each declared input that the study itself holds.
        files: A fingerprint of each recording, word list or model.
        families: For the statistics, the folder of each family that was tested.
        awaited: For preliminary statistics, the families that were still to come.
        outdated: A reason that was known when the study was packed, and can't be found again.
    """

    folder: Digest
    state: State
    version: str = ""
    inputs: dict[str, Digest] = {}
    files: dict[str, Digest | None] = {}
    families: dict[str, Digest] = {}
    awaited: list[str] = []
    outdated: str = ""


class Index(BaseModel):
    """``results`` are those before review. ``reviewed`` has the ones that decisions changed."""

    format: int = FORMAT
    corpus: Digest | None = None
    results: dict[str, Result] = {}
    reviewed: dict[str, Result] = {}
    versions: dict[str, str] = {}

    def all_results(self) -> list[Result]:
        return [*self.results.values(), *self.reviewed.values()]

    def folders(self) -> set[str]:
        """The folders of tables that are in use, relative to the study."""
        results = self.all_results()
        corpora = filter(None, [self.corpus, *(each.state.corpus for each in results)])
        return {f"corpus/{name}" for name in corpora} | {
            f"results/tables/{each.folder}" for each in results
        }


def is_study(folder: Path) -> bool:
    return (folder / INDEX).is_file()
