"""The two ways in which the rig's data is refused. Neither ends a run."""


class Refusal(ValueError):
    """Carries a reason that a user can read."""

    @property
    def reason(self) -> str:
        return str(self)


class BadSample(Refusal):
    """One frame or joint state was left out."""


class UnusableShake(Refusal):
    """A whole shake was left out, and should be repeated."""
