"""Putting numbers and foreign text into sentences for people."""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Text from a file, with anything that would steer a terminal spelled out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
