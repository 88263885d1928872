"""What an operator is asked before anything moves, in the terminal and in the console alike."""

from typing import NamedTuple


class Confirmation(NamedTuple):
    request: str
    action: str  # What agreeing does, as a button says it.


RELEASE = Confirmation("The hand will let go. Take hold of the container.", "Open the hand")
SHAKE = Confirmation("The arm will move. Let go, and see that all stand clear.", "Move the arm")
TARE = Confirmation("See that the hand is empty, and in the pose of the run to come.", "Weigh it")


def grasp(container: str = "the container") -> Confirmation:
    request = f"Hold {container} in the hand as it will be shaken, with your own fingers clear."
    return Confirmation(request, "Close the hand")


def mount(container: str) -> Confirmation:
    return Confirmation(f"Fix {container} to the arm as it will be shaken.", "Go on")
