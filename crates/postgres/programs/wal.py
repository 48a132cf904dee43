"""Positions, segments and timelines, as plain values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Container


def position(lsn: str) -> int:
    """
    >>> position("1/28")
    4294967336
    """
    high, low = lsn.split("/")
    return int(high, 16) << 32 | int(low, 16)


def timeline_of(segment: str) -> int:
    return int(segment[:8], 16)


@dataclass
class Timeline:
    number: int
    # Each ancestor, oldest first, with where its child forked off.
    ancestors: list[tuple[int, int]]
    segment_size: int

    @staticmethod
    def of(number: int, history: str, segment_size: int) -> Timeline:
        lines = [line.split() for line in history.splitlines() if line.strip() and not line.startswith("#")]
        return Timeline(number, [(int(line[0]), position(line[1])) for line in lines], segment_size)

    def at(self, lsn: int) -> int:
        """The timeline that wrote this position."""
        return next((ancestor for ancestor, end in self.ancestors if lsn < end), self.number)

    def descends_from(self, timeline: int, stop: int) -> bool:
        """Whether a backup that ended there can be replayed to this timeline.

        >>> third = Timeline.of(3, "1\\t0/3000100\\tbefore a time\\n", 1 << 24)
        >>> [third.descends_from(*it) for it in [(1, 0x3000100), (1, 0x3000101), (2, 0x4000000), (3, 0x4000000)]]
        [True, False, False, True]
        """
        return self.at(stop - 1) == timeline

    def segment(self, index: int) -> str:
        """The segment with a fork is whole only under the child's name.

        >>> [Timeline(2, [(1, 0xFF000100)], 1 << 24).segment(index) for index in (254, 255, 256)]
        ['0000000100000000000000FE', '0000000200000000000000FF', '000000020000000100000000']
        """
        high, low = divmod(index, (1 << 32) // self.segment_size)
        return f"{self.at((index + 1) * self.segment_size - 1):08X}{high:08X}{low:08X}"

    def index(self, segment: str) -> int:
        """
        >>> Timeline(1, [], 1 << 26).index("000000070000000100000002")
        66
        """
        return int(segment[8:16], 16) * ((1 << 32) // self.segment_size) + int(segment[16:24], 16)

    def missing(self, first: int, last: int, folder: Callable[[str], Container[str]]) -> list[int]:
        """The segments of a range that an archive lacks, given what each of its folders has.

        >>> Timeline(1, [], 1 << 24).missing(1, 3, lambda _: ["000000010000000000000002"])
        [1, 3]
        """
        folders: dict[str, Container[str]] = {}

        def is_there(segment: str) -> bool:
            if segment[:16] not in folders:
                folders[segment[:16]] = folder(segment[:16])
            return segment in folders[segment[:16]]

        return [index for index in range(first, last + 1) if not is_there(self.segment(index))]
