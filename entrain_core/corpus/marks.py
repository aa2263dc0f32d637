"""Removing transcription marks: noises, pauses, overlap brackets, codes and tags.

The patterns run in RE2, through Arrow, in time linear in the text.
"""

import html
import re
from collections import Counter
from unicodedata import normalize

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_NOISE = (
    r"(?:laugh|chuckl|giggl|cough|sigh|breath|inhal|exhal|sniff|sneez|throat|smack|click|noise|"
    r"inaudible|unintell|indistinct|indiscern|unclear|crosstalk|cross talk|overlap|pause|silence|"
    r"music|applause|static|background|vocaliz|whisper|mumbl|gasp|groan|yawn|redacted|blank_audio)"
)
_NOISY = rf"(?i:(?:[\pL_-]+ ){{0,2}}[_-]?{_NOISE}[\pL\d _.:-]{{0,30}})"

# A rule is: characters of which one must occur (None: always apply), pattern, replacement.
_SCOPE = ("<", r"<([^<>]*)>(\s*\[[/<>=?!*:%])", r"\1\2")  # CHAT: the words that a code applies to
_BEFORE_BRACKETS = (
    ("\x15", r"\x15[^\x15]*\x15", " "),  # CHAT time bullets
    ("#", r"#\d\d:\d\d:\d\d(?:[-.]\d+)?#", " "),  # f4's and MAXQDA's time stamps
    ("[", r"\[\d\d:\d\d:\d\d\]", " "),  # noScribe's
    _SCOPE,
    _SCOPE,  # They nest.
    ("[", r"\*\[\[[^\[\]]*\]\]", " "),  # Switchboard's comments
    *[("+", r"\[ ([^\[\]]*) \+( [^\[\]]*)?\]", r"\1\2")] * 4,  # and its repairs, which nest
    ("(*/", rf"\({_NOISY}\)|\*{_NOISY}\*|/{_NOISY}/|/RD-[\w-]+/|/\?+/", " "),
    ("(", r"\(\([^()]*\)\)|\((?:\.+|-+|\s*|\d*:?\d*[.,]\d+s?|\d+\.)\)", " "),  # comments, pauses
)
_ALL_BRACKETS = ("[", r"\[[^\[\]]*\]", " ")
_CHAT_CODE = r"/+[-?]?|[<>]\d*|[?!*]+|(?:[=*:%+^-][!?:]?|%\w+:|x) [^\[\]]*|=![^\[\]]*"
_NOISES_AND_CODES = ("[", rf"\[(?:{_NOISY}|{_CHAT_CODE})\]", " ")
# Where an utterance ends as in CHAT, 0 before a word says that it was not spoken.
_CHAT_ENDING = r"(?:\s|\+\S*)[.?!]\s*(?:\[\+[^\[\]]*\]\s*)*$"
_OMITTED = r"(^|[\s<])0\*?\pL[\pL':]*"
_ENTITY = re.compile(r"&(?:amp|nbsp|quot|apos|lt|gt|#\d{1,6}|#x[\dA-Fa-f]{1,5});")
# ANSI escape sequences, such as the colours in output that was saved from a terminal.
TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_PROSODY = "↑↓↗↘⇗⇘≈≋∆∇⁎"
_AFTER_BRACKETS = (
    ("<", r"<<[^<>]*>([^<>]*)>", r"\1"),  # GAT: <<f> loud words>
    ("<", r"</?(?:[biu]|em|strong)>", ""),
    ("<", r"<[\pL/#%+][^<>]*>|<\d[\d:.]+>", " "),
    ("&", r"&[{}][ln]=\S*|&=\S+|&\*\S+", " "),  # CHAT events
    ("{", r"\{[A-Z] ([^{}]*)\}", r"\1"),  # Switchboard: {F uh}
    ("{", r"\{[^{}]*\}", " "),
    ("&", r"(^|\s)&[-+~]?(\pL)", r"\1\2"),  # CHAT fillers and fragments were spoken
    ("+", r"(^|\s)\+[^\s\pL\d]*([.?!])", r"\1\2"),  # CHAT terminators
    ("+", r"(^|\s)\+[^\s\pL\d]+", " "),
    ("@", r"(\pL)@[a-z]{1,3}(?::[\w+&:]+)?(?:\$[\w:]+)?([\s,?!]|\.?$)", r"\1\2"),  # CHAT word forms
    ("(", r"\((\pL+)\)(\pL)", r"\1\2"),  # (be)cause
    ("(", r"(\pL)\((\pL{1,3})\)", r"\1\2"),
    ("(", r"(\pL)\(\pL+\)", r"\1"),  # a word's dictionary form
    (f"[]⌈⌉⌊⌋{_PROSODY}", rf"[⌈⌉⌊⌋]\d?|[\[\]{_PROSODY}]", ""),
    ("/", r"\s-?/\s*$", ""),  # Switchboard: the end of a unit
    ("°", r"(^|\D)°+", r"\1"),
    *[(":", r"(\pL):+(\pL)", r"\1\2")] * 2,  # lengthening
    (":", r"(\pL)::+", r"\1"),
    (None, r"\b(?:xxx|yyy|XXX|0[a-z]{3,})\b|(?:^|\s)www(?:\s|$)", " "),  # unintelligible or unsaid
    ("$%#", r'(^|[\s"])(?:[$%#]+\s*)+([\s".,?!]|$)', r"\1\2"),  # laugh, cough and noise signs
)
_MAYBE_MARKED = (
    rf"[\[\]<({{&+@*/$%#:°\x15⌈⌉⌊⌋{_PROSODY}\t\n\r\xa0’\pM]|xxx|yyy|XXX|www|0[a-z]|  |^ | $"
)


def strip_marks(text: pd.Series, *, overlap_brackets: bool = False) -> pd.Series:
    """The spoken words of each text, with their punctuation and letter case.

    Square brackets hold comments, unless ``overlap_brackets`` says that they hold speech.
    """
    whole = pa.chunked_array(pa.array(text.fillna(""), pa.large_string())).combine_chunks()
    marked = pc.match_substring_regex(whole, _MAYBE_MARKED)
    part = whole.filter(marked)
    if len(part):
        texts = [_normalize(each) for each in part.to_pylist()]
        before = part = pa.array(texts, pa.large_string())
        present = "".join(texts)
        if "0" in present:
            as_chat = pc.replace_substring_regex(part, _OMITTED, r"\1")
            part = pc.if_else(pc.match_substring_regex(part, _CHAT_ENDING), as_chat, part)
        brackets = _NOISES_AND_CODES if overlap_brackets else _ALL_BRACKETS
        for triggers, pattern, replacement in (*_BEFORE_BRACKETS, brackets, *_AFTER_BRACKETS):
            if triggers is None or any(character in present for character in triggers):
                part = pc.replace_substring_regex(part, pattern, replacement)
        has_words = pc.match_substring_regex(part, r"[\pL\pN]")
        emptied = pc.and_not(pc.not_equal(part, before), has_words)
        words = pc.ascii_split_whitespace(pc.utf8_trim_whitespace(part))
        part = pc.binary_join(words, pa.scalar(" ", pa.large_string()))
        whole = pc.replace_with_mask(whole, marked, pc.if_else(emptied, "", part))
    return pd.Series(whole, index=text.index, dtype="str")


def _normalize(text: str) -> str:
    """The text in NFC, with ASCII spaces and apostrophes, no terminal codes or HTML entities."""
    text = TERMINAL_CODE.sub("", text)
    if "&" in text:
        text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    return normalize("NFC", text).replace("\xa0", " ").replace("’", "'")


def brackets_hold_speech(text: pd.Series) -> bool:
    """Whether square brackets mark overlaps, in utterances in the order of speaking.

    Overlaps come in pairs of neighbours, and their words also occur outside brackets.
    """
    has_words = text.str.replace(rf"\[[^\[\]]*{_NOISE}[^\[\]]*\]", "", case=False, regex=True)
    has_words = has_words.str.contains(r"\[[\s/<]*[^\s\[\]/<>=?!*:%+^-]", na=False)
    has_partner = has_words.shift(1, fill_value=False) | has_words.shift(-1, fill_value=False)
    if not has_partner[has_words].mean() > 0.5:
        return False
    sample = "\n".join(text.dropna()).casefold()
    bracket = r"\[([^\[\]\n]*)\]"
    outside = Counter(re.findall(r"\w+", re.sub(bracket, " ", sample)))
    bracketed = [found for found in re.findall(bracket, sample) if re.match(r"[\s/<]*\w", found)]
    unknown = [re.findall(r"\w+", found) for found in bracketed if not re.search(_NOISE, found)]
    familiar = sum(2 * sum(word in outside for word in words) >= len(words) for words in unknown)
    inside_words = len(re.findall(r"\w\[\w+ [^\[\]\n]*\]|\[[^\[\]\n]* \w+\]\w", sample))
    needed = max(2, len(bracketed) / 2) - (inside_words > 0)
    return bool(unknown) and familiar + inside_words >= needed
