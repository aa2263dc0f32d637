import pandas as pd

from entrain_core.corpus.marks import brackets_hold_speech, strip_marks

SPOKEN = {
    "go [noise] left (0.5) now (.) ((coughs))": "go left now",
    "<UNSURE>Oh</UNSURE> hey <UNIN/> <b>t</b>wo {laugh}": "Oh hey two",
    "<a girl> [//] a man [: boy] &=points &-uh xxx (be)cause +...": "a girl a man uh because .",
    "⌈ we:ll ⌉ doggy@c ↑yes::": "well doggy yes",
    "<<f>SÍ;> {F uh} (laughs) *sighs*": "SÍ; uh",
    '"$ Sure %."': '" Sure ."',
    '"$"': "",
    "doggy 0is going 0to 0a park@s:spa+eng .": "doggy going park .",
    "[ the, + [ a, + a ] ] mill, /": "the, a, a mill,",
    "salt &amp; pepper,&nbsp;isn&#39;t it": "salt & pepper, isn't it",
    "two\n lines ": "two lines",
    "it’s\xa0cafe\u0301": "it's café",
}
UNCHANGED = [
    "at 10:30 it was 20° and $5, or 50% (not more)",
    "a < b and c > d <3",
    "mail me@example.org, see https://example.org/a & reply",
    "=that one; *flood* cards and/or NA",
    "0k see you at 0h",
    "🙂",
]


def test_marks_are_no_words():
    assert strip_marks(pd.Series(list(SPOKEN))).tolist() == list(SPOKEN.values())


def test_typed_text_keeps_its_signs():
    assert strip_marks(pd.Series(UNCHANGED)).tolist() == UNCHANGED


def test_brackets_that_hold_speech_are_told_from_comments():
    overlaps = pd.Series(["we go [left now]", "[yes] left [laughs]", "yes now"])
    assert brackets_hold_speech(overlaps)
    assert strip_marks(overlaps, overlap_brackets=True).tolist()[:2] == [
        "we go left now",
        "yes left",
    ]
    assert not brackets_hold_speech(pd.Series(["go [noise] left", "[name] said [laughter]"]))


def test_comments_in_ordinary_words_have_no_partner_as_overlaps_do():
    texts = ["go left [points left]", "go where", "left of the door", "[goes to the door] the door"]
    assert not brackets_hold_speech(pd.Series(texts))


def test_an_overlap_may_begin_with_another_mark():
    texts = pd.Series(["[/go left/.]", "[<<all> go left;>]", "[/] [x 2] [=! points] go"])
    assert strip_marks(texts, overlap_brackets=True).tolist() == ["/go left/.", "go left;", "go"]
