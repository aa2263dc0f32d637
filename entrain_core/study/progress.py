"""One progress report for the parts of an analysis, which run side by side."""

import time
from collections.abc import Sequence
from typing import Any

from entrain_core.options import Progress

# The share of a part that its slowest step is taken to be.
_STEP_SHARE = 0.9
# A step's speed is known after so many seconds.
_MIN_SECONDS = 2


class AnalysisProgress:
    """Reports the mean of the parts' shares, and names the step that has the longest to go."""

    def __init__(self, parts: Sequence[str], progress: Progress) -> None:
        self._progress = progress
        self._shares = dict.fromkeys(parts, 0.0)
        # For each part: its step's message and start, and when that step should end.
        self._steps: dict[str, tuple[str, float, float]] = {}

    def of(self, part: str) -> Progress:
        def report(message: str, share: float, /, **details: Any) -> None:
            now = time.monotonic()
            known, start, _ = self._steps.get(part, ("", now, now))
            start = start if known == message and share else now
            is_timed = share and now - start >= _MIN_SECONDS
            self._steps[part] = message, start, start + (now - start) / share if is_timed else now
            self._shares[part] = max(self._shares[part], _STEP_SHARE * share)
            message, _, end = max(self._steps.values(), key=lambda step: step[2])
            total = sum(self._shares.values()) / len(self._shares)
            self._progress(message + time_left(end - now), total, **details)

        return report

    def finish(self, part: str) -> None:
        self._shares[part] = 1
        self._steps.pop(part, None)


def time_left(seconds: float) -> str:
    """The words to add to a step's message; none if it is nearly done.

    >>> time_left(2), time_left(23), time_left(200)
    ('', ', about 25 s left', ', about 3 min left')
    """
    if seconds < 3:
        return ""
    amount = f"{5 * round(seconds / 5)} s" if seconds < 90 else f"{round(seconds / 60)} min"
    return f", about {amount} left"
