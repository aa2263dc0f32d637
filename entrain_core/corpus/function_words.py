"""Entrain's own lists of English function words, in the nine categories of style matching.

A contraction is in the category of each of its parts: "don't" is an auxiliary and a negation.
"""

import numpy as np

from entrain_core.corpus.words import Tokens

_PERSONAL_CONTRACTIONS = """i'm i've i'll i'd you're you've you'll you'd he's he'll he'd she's
    she'll she'd we're we've we'll we'd they're they've they'll they'd let's
    im ive youre youve youll youd hes shes weve theyre theyve theyll theyd"""
_IMPERSONAL_CONTRACTIONS = """it's it'll it'd that's that'll that'd this'll what's what're what've
    what'll what'd who's who're who've who'll who'd everybody's everyone's everything's somebody's
    someone's something's thats whats whos itll"""
_ADVERB_CONTRACTIONS = """there's there're there'll there'd here's where's where'd how's how'd
    when's why's theres heres wheres hows"""
_NEGATIVE_CONTRACTIONS = """ain't aren't can't cannot couldn't didn't doesn't don't hadn't hasn't
    haven't isn't mightn't mustn't needn't oughtn't shan't shouldn't wasn't weren't won't wouldn't
    aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt shouldnt wasnt werent wont
    wouldnt"""

_LISTS = {
    "articles": "a an the",
    "auxiliaries": f"""am is are was were be been being have has had having do does did doing done
        can could may might must ought shall should will would could've might've must've should've
        would've gonna gotta {_PERSONAL_CONTRACTIONS} {_IMPERSONAL_CONTRACTIONS}
        {_ADVERB_CONTRACTIONS} {_NEGATIVE_CONTRACTIONS}""",
    "conjunctions": """and or but nor so yet because cause cos coz cuz although though whereas
        while whilst if unless whether until till as when whenever wherever""",
    "prepositions": """aboard about above across after against along alongside amid among amongst
        around at atop before behind below beneath beside besides between beyond by despite down
        during except for from in inside into near of off on onto opposite out outside over past
        per since than through throughout to toward towards under underneath unlike up upon versus
        via with within without""",
    "personal_pronouns": f"""i me my mine myself you your yours yourself yourselves ya y'all he him
        his himself she her hers herself we us our ours ourselves they them their theirs themselves
        em {_PERSONAL_CONTRACTIONS}""",
    "impersonal_pronouns": f"""it its itself this that these those what whatever which whichever who
        whom whose whoever anybody anyone anything everybody everyone everything somebody someone
        something nobody nothing oneself other others {_IMPERSONAL_CONTRACTIONS}""",
    "adverbs": f"""actually again almost already also always anyway anywhere apparently basically
        certainly completely definitely especially even ever everywhere exactly fairly generally
        hardly here how however indeed instead just maybe mostly nearly now obviously often only
        otherwise perhaps pretty probably quite rather really simply slightly sometimes somewhat
        somewhere soon still then there therefore too totally usually very well where why
        {_ADVERB_CONTRACTIONS}""",
    "quantifiers": """all another any bit both couple double each either enough entire every few
        fewer fewest half least less little loads lot lots many more most much plenty several some
        whole""",
    "negations": f"""no not never none nor neither nobody nothing nowhere nope nah
        {_NEGATIVE_CONTRACTIONS}""",
}

CATEGORIES = {name: frozenset(words.split()) for name, words in _LISTS.items()}
FUNCTION_WORDS = frozenset[str]().union(*CATEGORIES.values())

# These are common in other European languages too, so they don't identify English.
_ALSO_FOREIGN = """a also am an are as at be bit but by can cause do dont em even for had half he
    her i im in is just me mine most my no of on or over past per so still till to under us via was
    we will ya"""
_ENGLISH_MARKERS = (FUNCTION_WORDS | {"yeah", "yes", "know", "think"}) - {*_ALSO_FOREIGN.split()}
# About a third of the words of English conversation are in _ENGLISH_MARKERS.
_MIN_SHARE = 0.08
_MIN_WORDS = 50


def is_english(tokens: Tokens, language: str | None = None) -> bool:
    """Whether the text as a whole is English. A ``language`` that the user named decides."""
    if language:
        return language_code(language) in ("en", "eng", "english")
    is_marker = np.array([word in _ENGLISH_MARKERS for word in tokens.vocabulary], dtype=bool)
    return bool(tokens.frequencies() @ is_marker > _MIN_SHARE * len(tokens.word))


def english_groups(tokens: Tokens, group: np.ndarray, language: str | None = None) -> np.ndarray:
    """Whether each group of texts is English, given the group number of each text.

    A group with few words takes the language of the whole text.
    """
    words, whole = np.bincount(group, tokens.lengths), is_english(tokens, language)
    if language or not len(words):
        return np.full(len(words), whole)
    share = tokens.share((word in _ENGLISH_MARKERS for word in tokens.vocabulary), group)
    threshold = _MIN_SHARE / 2 if whole else _MIN_SHARE * 2
    return np.where(words < _MIN_WORDS, whole, share > threshold)


def language_code(language: str) -> str:
    """A language as the user typed it, in lower case and without its region: "en" for "en-GB"."""
    return language.strip().casefold().replace("_", "-").split("-")[0]
