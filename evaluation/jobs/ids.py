"""Finding an id that another file spells differently."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TypeVar

Value = TypeVar("Value")

_NUMBER = re.compile(r"0*(\d+)(?:\.0)?")


def finder(by_id: Mapping[str, Value]) -> Callable[[str], Value | None]:
    """A number is also found in another spelling: 051 is 51 in a spreadsheet or qrels, and 51.0 in pandas."""

    def plain(key: str) -> str:
        return number[1] if (number := _NUMBER.fullmatch(key)) else key

    uses = Counter(map(plain, by_id))
    others = {plain(key): value for key, value in by_id.items() if uses[plain(key)] == 1}
    return lambda key: by_id[key] if key in by_id else others.get(plain(key))
