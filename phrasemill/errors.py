"""The one kind of error that users are meant to read."""


class PhrasemillError(Exception):
    """A fault in the user's input, settings or environment, shown without a traceback."""

    def __init__(self, place: object, cause: str, remedy: str) -> None:
        super().__init__(str(place), cause, remedy)
        self.place, self.cause, self.remedy = str(place), cause, remedy

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}; {self.remedy}"
