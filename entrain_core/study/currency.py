"""Which of a study's results are current, and why the others are outdated.

A result is current if its declared inputs and the analysis version are unchanged. A ``part`` of the
results is a family's name or ``STATISTICS``.
"""

from functools import lru_cache
from pathlib import Path

from entrain_core.corpus.model import COLUMNS
from entrain_core.digest import analysis_version
from entrain_core.measures.families import CUSTOM, FAMILIES, PARTS, STATISTICS
from entrain_core.study import trusted_paths
from entrain_core.study.index import Index, Result, State
from entrain_core.study.inputs import Inputs
from entrain_core.study.store import StudyStore

UNFINISHED = "the analysis has not finished, and adjusted p-values can still change"
_OTHER_MEASURES = "the measures that they rest on have changed"


def inputs_of(study: StudyStore, part: str) -> Inputs:
    automatic = study.index.results.get("intonation")
    trusted = trusted_paths.signatures(study.path)
    return _inputs(study.path, study.state, part, automatic.folder if automatic else "", trusted)


@lru_cache(24)
def _inputs(path: Path, state: State, part: str, automatic: str, trusted: frozenset[str]) -> Inputs:
    study = StudyStore(path).at(state, Index())
    given = study.resegmented, study.decided, study.settings, study.model_folder
    return Inputs(PARTS[part], *given, automatic)


def latest(study: StudyStore, part: str) -> Result | None:
    """A part's stored result, current or not: the reviewed one, unless only the other fits."""
    index = study.index
    slots = (slot[part] for slot in (index.reviewed, index.results) if part in slot)
    stored = [each for each in slots if study.folder_at(each).is_dir()]
    fitting = [each for each in stored if len(stored) > 1 and fits(study, part, each)]
    return next(iter(fitting or stored), None)


def fitting(study: StudyStore, part: str) -> Result | None:
    """The same, if it belongs to the study's corpus, settings and reviews."""
    result = latest(study, part)
    return result if result and fits(study, part, result) else None


def fits(study: StudyStore, part: str, result: Result) -> bool:
    for family, folder in result.families.items():
        if (tested := fitting(study, family)) is None or tested.folder != folder:
            return False
    return result.state == study.state or result.inputs == inputs_of(study, part).fingerprints


def current_families(study: StudyStore) -> dict[str, str]:
    """The folder name of each family that is current for the stored corpus."""
    stored = {name: result for name in FAMILIES if (result := latest(study, name))}
    return {name: each.folder for name, each in stored.items() if not why_outdated(study, name)}


def why_outdated(study: StudyStore, part: str) -> str:
    """Why the stored corpus could now give a part other results; empty if it can't."""
    if (result := latest(study, part)) is None:
        return "they have not been computed"
    if result.version != analysis_version():
        return "another version of Entrain or of its libraries computed them"
    if result.outdated:
        return result.outdated
    if result.awaited:
        return UNFINISHED
    if part == STATISTICS and result.families != current_families(study):
        return _OTHER_MEASURES
    inputs = inputs_of(study, part)
    if not fits(study, part, result):
        changed = {
            name for name, old in result.inputs.items() if inputs.fingerprints.get(name) != old
        }
        is_data = changed & {*COLUMNS, "decisions"}
        return "the corpus or its review changed" if is_data else "a setting changed"
    for name, now in inputs.file_fingerprints().items():
        file = inputs.files[name]
        if now not in (None, result.files.get(name)):
            return f"{file.name} changed"
        # A missing file counts as unchanged, unless a setting now names another one.
        is_setting = now is None and not name.isdigit()
        if is_setting and file != inputs_of(study.at(result.state), part).files.get(name):
            return "a setting changed"
    return ""


def outdated(study: StudyStore) -> dict[str, str]:
    """The reason for each part that has outdated results. Changed source files outdate all."""
    if not study.index.all_results():
        return {}
    study = study.at(study.state)
    changed = study.source_changes
    parts = [part for part in PARTS if latest(study, part)]
    reasons = {part: changed or why_outdated(study, part) for part in parts}
    reasons = {part: reason for part, reason in reasons.items() if reason}
    if reasons.get(STATISTICS) == _OTHER_MEASURES:  # Name the cause, if a family still has it.
        reasons[STATISTICS] = next(iter(reasons.values()))
    if CUSTOM in reasons:
        reasons[CUSTOM] += ", and only the script that has your own measures can update them"
    return reasons


def notice(reasons: dict[str, str]) -> str:
    """Which results are outdated and why, in a sentence; empty if none is."""
    if not reasons:
        return ""
    titles = ", ".join(dict.fromkeys(PARTS[part].title for part in reasons))
    kind = "Preliminary" if set(reasons.values()) == {UNFINISHED} else "Outdated"
    return f"{kind} results ({titles}): {'; '.join(dict.fromkeys(reasons.values()))}."
