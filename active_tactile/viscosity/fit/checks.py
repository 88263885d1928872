"""What a fit says of the signal and the rig, whatever the liquid.

Sound rigs pass these limits in under 1% of runs, as `python -m benchmarks.flaws` shows.
"""

from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.fit.unknowns import DELAYS_S

# Shares of the signal's variance, for shakes and for ring-downs, whose knocks leave more behind.
_MOST_UNEXPLAINED = (0.15, 0.6)
_MOST_UNCAUSED = (0.03, 0.11)
# In chi-squared.
_MOST_RIG_SURPRISE = 80.0
_MOST_DISAGREEMENT = 40.0
_NOTED_GAIN = 45.0  # the most that a sound rig gained from an open prior, in 120 runs
# Sound rigs stay under one of these: its chi-squared, and its share of the slosh's.
_MOST_SECOND_RESONANCE = (35.0, 0.01)
_OVERTONE = 1.6  # A deep liquid's next mode rings 1.7 times as fast, and a shallow one's faster.
_BRIEF_PER_S = 2.5  # Such a slosh rings no longer than a filter does.
_LATE_S = 0.2  # from which a delay is worth a note


def causes(run: RunValues) -> tuple[str, ...]:
    """Why the fit is not to be trusted. That nothing sloshes is an answer, and no cause."""
    knocked = int(run.is_ring_down)
    if knocked and not run.sloshes:
        return ()
    late = f"the sensor's stamps are under {DELAYS_S[1]:.0f} s late"
    if run.unfelt:
        return (f"the sensor feels no motion: check its fields, the joint's play, and that {late}",)
    like_a_filter = run.unexplained > 0 and run.decay_per_s > _BRIEF_PER_S
    least, share = _MOST_SECOND_RESONANCE
    found = {
        "it began to ring with no motion to cause it: check that nothing knocks the container"
        + ("" if knocked else f", and that {late}"): run.uncaused > _MOST_UNCAUSED[knocked],
        "the signal is not that of a slosh: check that nothing else touches the container"
        + ("" if knocked else f", that the channels are the model's, and that {late}"): (
            run.unexplained > _MOST_UNEXPLAINED[knocked]
        ),
        "the sensor's stamps are far from the arm's: check both clocks": run.on_bound == 2,
        "the resonance is beyond any that this container could have: check its name and size": (
            run.sloshes and run.on_bound == 1
        ),
        "the rig answers unlike the model's: check the container, the sensor's channels and "
        "the angle's unit": run.sloshes
        and (run.rig_surprise > _MOST_RIG_SURPRISE or run.on_bound == 3),
        "friction, play, a filter or a delay in the rig could hide a slosh, or pass for one": (
            run.opened and run.force_noise_n and (not run.sloshes or like_a_filter)
        ),
        "something else swings beside the liquid: tie down tubes and cables, and grip firmly": (
            run.sloshes and run.second_resonance > max(least, share * run.slosh_evidence)
        ),
        "parts of the run disagree on the decay: check that the grip is firm, and that nothing "
        "rubs or touches": run.sloshes and run.disagreement > _MOST_DISAGREEMENT,
    }
    return tuple(cause for cause, holds in found.items() if holds)


def notes(run: RunValues) -> tuple[str, ...]:
    """What qualifies a fit that stands."""
    side = "behind" if run.delay_s > 0 else "ahead of"
    own = ", perhaps the slosh's overtone," if run.tone_hz > _OVERTONE * run.resonance_hz else ""
    found = {
        f"{run.left_out:.0f} wild, frozen or false samples were left out": run.left_out,
        f"a steady tone of {run.tone_hz:.2f} Hz{own} was taken out of the signal": run.tone_hz,
        f"the sensor is about {abs(run.delay_s):.2f} s {side} the arm": abs(run.delay_s) > _LATE_S,
        "the rig is not as the model knows it (friction, play, a filter, a delay or another "
        "grasp), so the run had to measure it anew": run.sloshes and run.opening_gain > _NOTED_GAIN,
        "the run is too short to check the rig, so the result stays wide: make another shake": (
            run.sloshes and run.unchecked
        ),
    }
    return tuple(note for note, holds in found.items() if holds)
