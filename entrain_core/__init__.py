"""Measure how people in conversation come to talk alike, in words and in intonation.

The names below are the public API. Each loads on first use, so importing the package is free.
"""

from typing import Any

from entrain_core.lazy import lazy_exports

_public, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "corpus.model": "Corpus",
        "errors": "InputError OutdatedWarning",
        "formats.import_report": "ImportReport",
        "formats.options": "ReadOptions",
        "measures.custom": "TurnMeasure",
        "measures.sequences.similarity": "sequence_similarity",
        "report.sections": "write_report",
        "study.alignment": "align align_in_study",
        "study.packing": "pack",
        "study.unpacking": "unpack",
        "study.exports": "convert export",
        "study.folder": "Study",
        "study.corpus_input": "read_corpus",
        "study.ingest": "findings",
        "study.pipeline": "analyze update",
        "study.relinking": "relink",
        "study.removal": "remove_conversations",
        "study.reviewing": "import_reviews open_reviewer review_extent",
        "study.settings": "Settings",
        "study.training": "train train_in_study",
        "style.model": "load_model",
    },
    subpackages=("lessons", "views"),
)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("entrain-core")
    return _public(name)
