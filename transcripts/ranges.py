"""Sequences of ids stored as runs, so that a record stays linear while its requests grow."""

from collections.abc import Iterable, Iterator

Ranges = tuple[tuple[int, int], ...]
"""Inclusive `(first, last)` pairs, in order of appearance."""


def pack(ids: Iterable[int]) -> Ranges:
    runs: list[list[int]] = []
    for number in ids:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return tuple((first, last) for first, last in runs)


def joined(one: Ranges, other: Ranges) -> Ranges:
    """The ids of `one`, and then those of `other`."""
    if one and other and one[-1][1] + 1 == other[0][0]:
        return (*one[:-1], (one[-1][0], other[0][1]), *other[1:])
    return one + other


def without_first(ranges: Ranges, number: int) -> Ranges:
    """All but the first `number` ids."""
    for at, (first, last) in enumerate(ranges):
        if number <= last - first:
            return ((first + number, last), *ranges[at + 1 :])
        number -= last - first + 1
    return ()


def size(ranges: Ranges) -> int:
    return sum(last - first + 1 for first, last in ranges)


def unpack(ranges: Ranges) -> Iterator[int]:
    for first, last in ranges:
        yield from range(first, last + 1)


def unseen(ranges: Ranges, seen: bytearray) -> Iterator[int]:
    """The ids that `seen` does not yet mark, marking each. The others are never visited."""
    for first, last in ranges:
        while (first := seen.find(0, first, last + 1)) >= 0:
            seen[first] = 1
            yield first


def prefix(length: int) -> Ranges:
    """The first `length` ids."""
    return ((0, length - 1),) if length else ()
