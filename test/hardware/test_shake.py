import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from active_tactile.hardware.shake import ShakeProfile


@given(st.floats(0.3, 1.1), st.floats(0.25, 2.5))
def test_speed_and_acceleration_integrate_to_the_angle(frequency_hz, fade_s):
    step_s = 1e-4
    angle, speed, acceleration = ShakeProfile(fade_s=fade_s).motion(
        frequency_hz, np.arange(-0.5, 6, step_s)
    )
    np.testing.assert_allclose(np.cumsum(speed) * step_s, angle, atol=1e-4)
    np.testing.assert_allclose(np.cumsum(acceleration) * step_s, speed, atol=1e-3)
    assert not angle[:5000].any() and not angle[-9000:].any()
