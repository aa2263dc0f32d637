"""Every figure and table of the dashboard, as functions ``f(study, *, choices...)``.

Each returns a :class:`View`. There is about one module for each page, loaded on first use.
"""

from entrain_core.lazy import lazy_exports

_NAMES = {
    "base": "View",
    "findings": "summary finding condition_findings primary_tests",
    "overview": "against_chance between_conditions measure_values measure_agreement all_tests "
    "pooled_comparison convergence_extremes",
    "corpus": "metadata",
    "conversation": "dialogue exchange_scores stranger_swap shared_vocabulary",
    "search": "search_corpus",
    "intonation": "stylization contour_classes information_radius",
    "sequences": "similarity aligned_pair trigram_measures answering_acts",
    "style_maps": "style_map style_neighbours style_categories",
    "style_entries": "stylebook_entry style_profiles",
    "style_model": "reply_score model_recall training_curves",
    "convergence": "team_curves conversation_curves followers",
    "lags": "decay cross_recurrence recurrence_plot",
    "outcomes": "outcome_findings regression regression_fit regression_checks raw_associations "
    "stepwise_regression convergence_correlations",
    "review": "reviewed_classes inventory_labels review_effects reviewer_agreement review_log",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _NAMES)
