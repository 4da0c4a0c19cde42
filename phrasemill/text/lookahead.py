"""A bounded look at the start of a stream, to judge its layout."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

_CHARACTERS = 1 << 20


def take_sample(items: Iterator[Item], count: int, characters: Callable[[Item], int]) -> list[Item]:
    """The next `count` items, or fewer if they are large."""
    sample, size = [], 0
    for item in islice(items, count):
        sample.append(item)
        if (size := size + characters(item)) > _CHARACTERS:
            break
    return sample
