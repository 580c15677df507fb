"""Timestamps that start at zero and only rise, which recorders' own often don't."""

import av
from av.container import InputContainer
from av.stream import Stream


class Clock:
    """For one track, in its own time base."""

    def __init__(self, clip: InputContainer, track: Stream) -> None:
        self.ticks_per_second = 1 / float(track.time_base or 1)
        self._shift = -round((clip.start_time or 0) / av.time_base * self.ticks_per_second)
        self._last: int | None = None
        self._expected = 0

    @property
    def seconds(self) -> float:
        """Where the track has got to."""
        return self._expected / self.ticks_per_second

    def stamp(self, given: int | None, duration: int | None) -> int:
        time = self._expected if given is None else given + self._shift
        if self._last is not None and time <= self._last:
            # A long way back is a clock that has started again; less is one stray stamp.
            if self._last - time > self.ticks_per_second / 2:
                self._shift += self._expected - time
                time = self._expected
            else:
                time = self._last + 1
        self._last, self._expected = time, time + max(1, duration or 0)
        return time
