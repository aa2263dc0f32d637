"""Counts, lists and shortened text, as messages give them."""

from collections.abc import Iterable


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few of a list, for a message."""
    listed = [f"{name!s:.80}" for name in dict.fromkeys(names)]
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def counted(count: float, noun: str) -> str:
    """Such as "1 word" or "1,200 words"."""
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str], word: str = "and") -> str:
    """Names as "a, b and c", or with semicolons if one of them holds a comma."""
    *others, last = list(names) or [""]
    if not others:
        return last
    if any("," in name for name in [*others, last]):
        return f"{'; '.join(others)}; {word} {last}"
    return f"{', '.join(others)} {word} {last}"


def shortened(text: str, most: int) -> str:
    """At most so many characters, the last of them "…" if any were cut."""
    return text if len(text) <= most else f"{text[: most - 1]}…"
