"""Analyzing a study whose recordings are missing, as in one that was sent without sound.

A family that reads sound stores what it measured there (F0, or each unit's features) among its
results. It is computed again from those for as long as what they were measured from is unchanged.
"""

from entrain_core.measures.families import FAMILIES
from entrain_core.study import currency, parquet
from entrain_core.study.folder import Study
from entrain_core.study.index import Result
from entrain_core.study.relinking import missing_recordings

# The inputs on which each family's measurements of the sound depend.
_MEASURED_FROM = {
    "intonation": ("recordings", "utterances", "words", "intonation"),
    "acoustic": ("recordings", "utterances", "words", "acoustic", "language"),
}


def stored_measurements(study: Study, part: str) -> Result | None:
    """The result that replaces missing recordings, if any. The one before review comes first."""
    if part not in _MEASURED_FROM or not missing_recordings(study):
        return None
    inputs, index = currency.inputs_of(study, part), study.index
    files = inputs.file_fingerprints()
    for result in filter(None, [index.results.get(part), index.reviewed.get(part)]):
        if (
            not result.outdated
            and all(result.inputs.get(n) == inputs.fingerprints[n] for n in _MEASURED_FROM[part])
            and all(now in (None, result.files.get(name)) for name, now in files.items())
            and parquet.is_whole(study.folder_at(result))
        ):
            return result
    return None


def needs_missing_sound(study: Study, family: str) -> bool:
    """Whether a family can't be computed until the recordings are found."""
    if not (FAMILIES[family].needs_audio and missing_recordings(study)):
        return False
    return not all(stored_measurements(each, family) for each in (study.unreviewed, study))


def notice_without_sound(study: Study) -> str:
    """Which outdated results an update would leave out, for lack of sound; empty if none."""
    outdated = [name for name in study.outdated if name in FAMILIES]
    if not (lost := [FAMILIES[n].title for n in outdated if needs_missing_sound(study, n)]):
        return ""
    return (
        f"Your change needs the sound to be measured again. Without the recordings, an update "
        f"leaves {' and '.join(lost)} out of the tests. To keep those measures, undo the change, "
        "or relink the recordings on the Corpus page."
    )
