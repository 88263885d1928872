"""What a fit says of the signal and the rig, whatever the liquid."""

from active_tactile.viscosity.fit.features import RunValues

MOST_UNEXPLAINED = 0.15
MOST_UNEXPLAINED_OF_RING_DOWN = 0.6
MOST_RIG_SURPRISE = 80.0


def causes(run: RunValues) -> tuple[str, ...]:
    """Why the fit is not to be trusted. That nothing sloshes is an answer, and no cause."""
    most = MOST_UNEXPLAINED_OF_RING_DOWN if run.is_ring_down else MOST_UNEXPLAINED
    if run.sloshes and run.unexplained > most:
        return ("the signal is not that of a slosh: check that nothing else touches the container",)
    if run.sloshes and run.rig_surprise > MOST_RIG_SURPRISE:
        return ("the rig answers unlike the model's: check the container and the sensor's clock",)
    return ()


def notes(run: RunValues) -> tuple[str, ...]:
    """What qualifies a fit that stands."""
    return (f"{run.left_out:.0f} glitched samples were left out",) if run.left_out else ()
