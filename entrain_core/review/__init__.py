"""Reviewers' decisions, and how they change the automatic annotation.

decisions       what a decision is
log             where decisions are stored
resegmentation  utterances that were split, merged, added or removed
anchoring       which utterance each decision is about
corrections     text, times, speaker and labels; then F0 and segments
verdicts        classes and exclusions, by one reviewer or several
annotation      the steps above in order: the one place where decisions are applied
effects         the corrected corpus, and the decisions that change results
reviewer        looking at items and recording decisions; ``edits`` moves, splits and merges them
queue           what to review first; ``sampling`` gives the random order
inventories     labels of the reviewers' own, and the classifier that learns them
summary         how much was reviewed; ``agreement`` gives inter-rater agreement
export          the annotation as tiers for Praat and ELAN
importing       colleagues' logs, and edited exports (``tier_edits``) as decisions
"""
