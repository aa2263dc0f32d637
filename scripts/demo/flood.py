"""What teams say in a made-up board game: saving a town from a flood."""

from random import Random

from scripts.demo.wording import Move

PLACES = (
    "bridge school harbour mill market tower farm library station chapel bakery museum garage"
    " hospital stadium castle hotel prison theatre factory quarry palace tunnel cinema"
)
THINGS = (
    "pump boat ladder truck rope radio tent map shovel bucket torch crane tractor raft hammer"
    " blanket compass battery whistle canoe"
)

PROPOSE = Move(
    "suggest",
    "Send {thing}, {place} first. | Next move, {thing}, {place} side."
    "| Best plan, {thing} first, {place} second.",
    "Move the {thing} to the {place}. | Let's take the {thing} past the {place}."
    "| The {place} needs a {thing} next.",
    "So I think we should just take the {thing} to the {place}."
    "| And if you want, I could get it to the {place} with my {thing}."
    "| But we really do need a {thing} at the {place}.",
)
ASK = Move(
    "question",
    "{place} still dry? | Spare {thing}, {place} crew? | Water level, {place} road?",
    "Is the {place} still dry? | Who has the {thing} card? | Can the {thing} reach the {place}?",
    "So do you think that we can get to the {place}? | And do any of you have a {thing} for it?"
    "| But what would we do if it's not at the {place}?",
)
REPORT = Move(
    "inform",
    "{place} flooded, two squares left. | Got one {thing} card. | Water rising, {place} road gone.",
    "The {place} has two dry squares. | I drew a {thing} card. | Water is rising near the {place}.",
    "Well, I have a {thing}, but I can't use it there. | So it's not very safe at the {place} now."
    "| And I think there are some of them in the {place}.",
)
AGREE = Move(
    "agree",
    "Good plan, {place} first. | Right, {thing} next. | Okay, {place} sounds good.",
    "Yes, the {place} makes sense. | Good, use the {thing}. | Okay, the {place} comes first.",
    "Yeah, I think that we should do the {place}. | And then we would all have a {thing}."
    "| So I'm with you on the {place}.",
)
OBJECT = Move(
    "disagree",
    "Bad idea, {place} looks risky. | Wait, {thing} costs two moves.",
    "No, the {place} looks risky. | Wait, the {thing} costs two moves.",
    "But I don't think we can do it with a {thing}. | No, because it isn't really at the {place}.",
)
BACKCHANNEL = Move("backchannel", "Okay. | Right.", "Yeah. | Okay.", "Yeah. | Oh, I see.")

# The moves that may follow each dialogue act; a repeated move is likelier.
REPLIES = {
    "suggest": (AGREE, AGREE, OBJECT, ASK),
    "question": (REPORT, REPORT, PROPOSE),
    "inform": (PROPOSE, PROPOSE, ASK, REPORT, BACKCHANNEL),
    "agree": (ASK, REPORT, PROPOSE),
    "disagree": (PROPOSE, PROPOSE, ASK),
    "backchannel": (PROPOSE, ASK),
}
# Remarks that have nothing to do with the plan under way.
ASIDES = (
    "Red token missing. | Lovely artwork. | Dice rolled double six. | Score sheet looks messy."
    "| Timer says twelve minutes. | Rule book, page nine. | Blue pawn fell over. | Sticky table."
    "| Deck needs shuffling. | Bonus points, remember. | Yellow counters running low."
    "| Tiny print. | Storm phase soon. | Pencil broke. | Spare batteries, anyone? | Odd colours."
    "| Lucky seven. | Green cubes mean food. | Wrong pile, sorry. | Round four already."
    "| Coffee going cold. | Hard game. | Plastic trees, cute. | Board keeps sliding."
    "| Symbols look alike. | Discard pile growing. | Sand glass stuck. | Window seat, chilly."
    "| Purple means danger. | Five coins each. | Nice wooden pieces. | Box lid upside down."
    "| Weather chart says rain. | Shiny stickers. | Bent corner, oops. | Long instructions."
    "| Orange marker dried out. | Eleven tiles remaining. | Noisy corridor."
    "| Funny little sheep."
)


def any_topic(rng: Random) -> dict[str, str]:
    """A place and a thing to talk about."""
    return {"place": rng.choice(PLACES.split()), "thing": rng.choice(THINGS.split())}
