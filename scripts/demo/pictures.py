"""The picture game's material: drawings, and what players say about them."""

from typing import NamedTuple

from scripts.demo.wording import Move


class Picture(NamedTuple):
    """A drawing: the names it invites, and its parts, in the order of ``LOOKS``."""

    names: tuple[str, str, str]
    parts: str


# How each of a picture's parts looks on the one card and on the other.
LOOKS = (
    ("long", "short"),
    ("wide", "narrow"),
    ("large", "small"),
    ("round", "square"),
    ("green", "yellow"),
    ("thick", "thin"),
)
PICTURES = (
    Picture(("running man", "ballet dancer", "roller skater"), "arm collar shoe helmet glove leg"),
    Picture(("swimming swan", "mother goose", "rubber duck"), "neck wing foot belly bill feather"),
    Picture(("sailing boat", "pirate galleon", "river barge"), "mast deck rudder barrel flag rope"),
    Picture(("little rabbit", "baby kangaroo", "brown squirrel"), "ear nose paw head ribbon tail"),
    Picture(
        ("village barn", "mountain cabin", "railway hut"), "chimney door porch window roof beam"
    ),
    Picture(
        ("kneeling woman", "praying monk", "tired waiter"), "sleeve belt sandal medal robe neck"
    ),
    Picture(("flying eagle", "giant moth", "fiery dragon"), "claw jaw horn eye tongue tail"),
    Picture(
        ("burning candle", "lonely tower", "space rocket"), "flame base handle dome flag stripe"
    ),
)
SCENERY = "tree cloud moon river fence hill lamp wall pond hedge rock gate flower tent path rainbow"

# Three sentence structures, each in five wordings, and each with its own kinds of function words.
STRUCTURES = (
    (
        "I see a {part}, near {landmark}",
        "I notice a {part}, beside {landmark}",
        "I find a {part}, under {landmark}",
        "I get a {part}, behind {landmark}",
        "I recognize a {part}, against {landmark}",
    ),
    (
        "This picture shows a {part}, touching {landmark}",
        "This card includes a {part}, facing {landmark}",
        "This version contains a {part}, covering {landmark}",
        "This copy adds a {part}, crossing {landmark}",
        "This scene gives a {part}, hiding {landmark}",
    ),
    (
        "Just below {landmark}, a {part} sticks out",
        "Almost at {landmark}, a {part} turns up",
        "Slightly above {landmark}, a {part} hangs down",
        "Nearly on {landmark}, a {part} comes through",
        "Somewhere by {landmark}, a {part} stands out",
    ),
)
# What follows the sentence, in each register. None has a pronoun or an adverb, as structures do.
HEDGES = (
    ("",),
    (", or so", ", more or less", ", but faint", ", and plain"),
    (
        ", but can't do any more",
        ", and haven't had much more",
        ", though couldn't be any less",
        ", but won't be any more",
        ", and don't have any more",
        ", so shouldn't be much less",
    ),
)
ASK_BACK = ("And yours?", "Same for you?", "Do you agree?")

GREET = Move(
    "ready",
    "Ready? First card. | Okay, first picture.",
    "Are you ready? Here's the first card. | Okay, I have the first picture.",
    "So, are you ready? I think it's my turn to begin. | If you're ready, then I can just begin.",
)
READY = Move("acknowledge", "Ready. | Go ahead.", "Yeah, I'm ready.", "Yeah, I'm ready if you are.")
NAME = Move(
    "name",
    "{name}, best guess. | {name}, seen sideways. | {name}, roughly speaking.",
    "My card shows a {name}. | The shape looks like a {name}. | Picture a {name}, seen sideways.",
    "So I think that it's a bit like a {name}. | Well, I'd say that it could be a {name}."
    "| I'm not very sure, but I think it's a {name}.",
)
NAME_BACK = Move(
    "name",
    "Okay, {name} here. | Right, {name}, maybe.",
    "My picture shows a {name}. | Okay, I see a {name}.",
    "Yeah, I think that I've got a {name}. | Well, I would say that it's a {name}.",
)
DECIDE = Move(
    "decide",
    "{name} finished, looks like. | Okay, {name} finished.",
    "The {name} looks finished. | Good, the {name} is finished.",
    "So I think we've finished the {name}. | And now we have finished the {name}.",
)
CLOSE_ROUND = {
    "cooperative": Move(
        "acknowledge",
        "Finished, nice work. | Yes, finished, well done.",
        "Finished, a point for the team. | Finished, I agree.",
        "Yeah, I think that it's finished. | Finished, and we are doing really well.",
    ),
    "competitive": Move(
        "acknowledge",
        "Finished, lucky guess. | Yes, finished, point gone.",
        "Finished, you win the round. | Finished, a lucky guess.",
        "Oh no, I had almost finished. | Finished, and you can have that one.",
    ),
}
FINISH = Move(
    "ready",
    "Last card done, good game.",
    "That was the last card, good game.",
    "And I think that was all of them, so we're done.",
)
FAREWELL = Move("acknowledge", "Good game.", "Yeah, good game.", "Yeah, that was a lot of fun.")
