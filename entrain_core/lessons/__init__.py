"""The Learn page's lessons: small synthetic examples, put through the real measures.

Each returns a :class:`entrain_core.views.View`, and is loaded on first use.
"""

from entrain_core.lazy import lazy_exports

_NAMES = {
    "pair": "simulated_pair",
    "contour": "built_contour",
    "matrices": "sequence_matrices",
    "replies": "dialogue_scores",
    "noise": "pooled_noise stepwise_noise",
    "following": "following_pair",
    "guessing": "guessing_game",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _NAMES)
