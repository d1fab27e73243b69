class Error(Exception):
    """A refused request. `code` is the protocol's, such as "bad_shape"."""

    __module__ = "tensord"

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Disconnected(Error):
    """The daemon cannot be reached, or went away before it answered. The next call reconnects."""

    __module__ = "tensord"
