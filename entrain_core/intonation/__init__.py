"""From F0 to contour classes, after Reichel & Cole. The modules follow the paper's steps.

    tracking       section 2  F0 and intensity of each speaker's own speech
    preprocessing  section 2  interpolation, smoothing, conversion to semitones
    chunks         section 3  each utterance's words, and the user's tiers
    segmentation   section 3  phrases, and accent groups within them (``lexicon``: content words)
    stress         section 3  each accent group's stressed syllable
    stylization    figure 1   a line per phrase, plus a cubic per accent group
    clustering     section 3  subtractive clustering, then k-means
    classes        figure 2   contour classes: finding, naming, assigning and saving them

``stages`` runs these steps on a corpus, and ``settings`` holds their parameters. ``diagnostics``
describes the classes, and ``classifier`` learns a reviewer's own labels instead.
"""
