"""Traces with the headings and the habits of real loggers."""

import json
from datetime import datetime, timedelta

import numpy as np
import pytest
from openpyxl import Workbook

from active_tactile.cli.main import main
from active_tactile.errors import InputError
from active_tactile.recordings.options import ReadOptions
from active_tactile.recordings.reading import open_one
from active_tactile.recordings.tares import RecordedTare

ROWS = np.arange(200)
TIMES_S = ROWS / 50
ANGLE = 0.04 * np.sin(6 * TIMES_S)
WRENCH = np.array([(axis + 1) * np.cos(7 * TIMES_S + axis) for axis in range(6)])
SIGNAL = WRENCH[0]
EPOCH_NS = 1_750_000_000 * 10**9 + ROWS * 20_000_000
AXES = [f"{part}.{axis}" for part in ("force", "torque") for axis in "xyz"]
OURS = ["fx", "fy", "fz", "tx", "ty", "tz"]


def wrench(names, scale=1):
    return dict(zip(names, WRENCH * np.reshape(scale, (-1, 1)), strict=True))


def as_text(columns, separator=","):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def rtde(**more):
    columns = {"timestamp": 4000 + TIMES_S}
    for name, moving in (("target_q", ANGLE / 2), ("actual_q", ANGLE), ("actual_qd", 6 * ANGLE)):
        columns |= {
            f"{name}_{at}": moving * (at == 5) + 1e-5 * SIGNAL * (at < 5) for at in range(6)
        }
    columns |= {"actual_current_5": SIGNAL, "actual_TCP_pose_3": ANGLE, "robot_mode": ROWS * 0 + 7}
    return as_text(columns | wrench([f"actual_TCP_force_{at}" for at in range(6)]) | more, " ")


def plotjuggler():
    names = [f"/ft/wrench/{axis.replace('.', '/')}" for axis in AXES]
    joint = "/joint_states/wrist_3_joint"
    lines = [
        ",".join(["__time", "/ft/header/stamp", *names, f"{joint}/position", f"{joint}/velocity"])
    ]
    for at_s, values, angle in zip(1.75e9 + TIMES_S, WRENCH.T, ANGLE, strict=True):
        lines.append(f"{at_s:.3f},{at_s:.3f},{','.join(map(str, values))},,")
        lines.append(f"{at_s:.3f},,,,,,,,{angle},{-angle}")
    return "\n".join(lines)


def labview(times):
    settings = (
        "Channels\t1\nTime\t15:07:04,99\nX_Dimension\tTime\nDelta_X\t1,0\n***End_of_Header***\n"
    )
    blocks = [
        settings + as_text({"X_Value": times[part], "Torque": SIGNAL[part]}, "\t").replace(".", ",")
        for part in (slice(100), slice(100, None))
    ]
    text = "LabVIEW Measurement\t\nTime\t15:07:04,99\n***End_of_Header***\t\n\t\n" + "".join(blocks)
    return text.replace("Torque", "Torque\tComment")


ROSTOPIC = {
    "%time": EPOCH_NS - EPOCH_NS[0] + 5 * 10**9,
    "field.header.seq": ROWS,
    "field.header.stamp": EPOCH_NS,
    "field.header.frame_id": ["ft"] * len(ROWS),
}
DATES = [f"{datetime(2024, 3, 1) + timedelta(seconds=s):%F %T.%f}" for s in TIMES_S]
WITH_UNITS = [f"F{a} (N)" for a in "xyz"] + [f"M{a} [N·mm]" for a in "xyz"]
PLAIN = {"time_s": TIMES_S, "load": SIGNAL}
# The file, the options that it needs, whether it has a wrench, and whether it has an angle.
LOGS = {
    "rtde": (rtde(), {}, True, True),
    "plotjuggler": (plotjuggler(), {}, True, True),
    "rostopic": (as_text(ROSTOPIC | wrench([f"field.wrench.{a}" for a in AXES])), {}, True, False),
    "phyphox": (
        as_text({'"Time (s)"': TIMES_S, '"Gyroscope x (rad/s)"': SIGNAL}),
        {},
        False,
        False,
    ),
    "sensor logger": (
        as_text({"time": EPOCH_NS, "seconds_elapsed": TIMES_S + 0.1, "z": SIGNAL}),
        {},
        False,
        False,
    ),
    "physics toolbox": (as_text({"time": DATES, "gFx": SIGNAL}), {}, False, False),
    "labview": (labview(TIMES_S), {}, False, False),
    "units": (
        as_text(
            {"Time [ms]": 20 * ROWS, "Angle (°)": np.degrees(ANGLE)}
            | wrench(WITH_UNITS, [1, 1, 1, 1e3, 1e3, 1e3])
        ),
        {},
        True,
        True,
    ),
    "a row of units": (
        as_text({"t": ["ms", *20 * ROWS], "angle": ["mrad", *1e3 * ANGLE], "u": ["V", *SIGNAL]}),
        {},
        False,
        True,
    ),
    "counters": (
        as_text(PLAIN | {"sec": ROWS // 50, "nanosec": ROWS % 50, "n": ROWS % 64, "cmd": ROWS * 0}),
        {},
        False,
        False,
    ),
    "surroundings": (
        as_text(PLAIN | {"Temperature (°C)": 21 + ANGLE, "Battery (V)": 4 - ROWS // 40 / 1e3}),
        {},
        False,
        False,
    ),
    "small and imperial units": (
        as_text(
            {"time": TIMES_S}
            | wrench(
                [f"F{a}_mN" for a in "xyz"] + [f"T{a} (lbf-ft)" for a in "xyz"],
                [1e3] * 3 + [1 / 1.355817948] * 3,
            )
        ),
        {},
        True,
        False,
    ),
    "units after a slash": (
        as_text(
            {"time": TIMES_S}
            | wrench(
                [f"F{a}/daN" for a in "xyz"] + [f"M{a}/mNm" for a in "xyz"], [0.1] * 3 + [1e3] * 3
            )
        ),
        {},
        True,
        False,
    ),
    "units above the header": (
        "Force Units: lb\nTorque Units: in-lb\n"
        + as_text({"time": TIMES_S} | wrench(OURS, [1 / 4.448222] * 3 + [1 / 0.112984829] * 3)),
        {},
        True,
        False,
    ),
    "--time": (as_text({"aika": TIMES_S, "load": SIGNAL}), {"time": "Aika"}, False, False),
    "--time-unit": (as_text({"time": 20 * ROWS, "u": SIGNAL}), {"time_unit": "ms"}, False, False),
    "--sample-rate": (labview([""] * len(ROWS)), {"sample_rate_hz": 50}, False, False),
    "--time ": (as_text(PLAIN, " ").partition("\n")[2], {"time": "column_1"}, False, False),
    "--angle": (rtde(actual_q_0=ANGLE / 2), {"angle": "actual_q_5"}, True, True),
    "--angle ": (as_text(PLAIN | {"kulma_rad": ANGLE}), {"angle": "kulma_rad"}, False, True),
    "--angle-unit": (
        as_text(PLAIN | {"angle": ANGLE / 2 / np.pi}),
        {"angle_unit": "turns"},
        False,
        True,
    ),
    "--ring-down": (as_text(PLAIN | {"target_q_5": ANGLE}), {"ring_down": True}, False, False),
    "--field": (
        as_text(PLAIN | wrench([f"a_{n}" for n in OURS], 2) | wrench([f"b_{n}" for n in OURS])),
        {"fields": ("b_*",)},
        True,
        False,
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_a_loggers_file_gives_its_samples_or_names_the_option_that_does(tmp_path, name):
    text, options, has_wrench, has_angle = LOGS[name]
    (path := tmp_path / "robot.log").write_text(text, "utf-8")
    if options:
        with pytest.raises(InputError, match=name.strip()):
            open_one(path)
    trace = open_one(path, ReadOptions(**options))
    stamps_ns, frames = zip(*trace.frames(), strict=True)
    assert np.array(stamps_ns) / 1e9 == pytest.approx(TIMES_S, abs=1e-6)
    assert np.transpose(frames) == pytest.approx(WRENCH if has_wrench else WRENCH[:1])
    assert (trace.sensor.kind == "wrench") == has_wrench
    angles = [pose[trace.joint] for _, pose in trace.poses()]
    assert angles == pytest.approx(ANGLE.tolist() if has_angle else [])


@pytest.mark.parametrize("name", ["J6", "A6", "wrist_3_joint", "position", "rotation", "pitch"])
def test_a_shaken_trace_is_not_taken_for_a_ring_down(tmp_path, name):
    (path := tmp_path / "robot.log").write_text(as_text(PLAIN | {name: ANGLE}))
    with pytest.raises(InputError, match="name it with --angle"):
        open_one(path)


def test_an_angle_that_wraps_around_is_unwrapped(tmp_path):
    (path := tmp_path / "a.csv").write_text(as_text(PLAIN | {"angle_deg": np.degrees(ANGLE) % 360}))
    assert [pose["angle_deg"] for _, pose in open_one(path).poses()] == pytest.approx(ANGLE)


def test_a_urs_wrench_is_turned_from_its_base_to_its_tool(tmp_path):
    (path := tmp_path / "ur.csv").write_text(rtde())
    assert "record actual_TCP_pose" in open_one(path).problems()[0]
    hanging = dict.fromkeys([f"actual_TCP_force_{at}" for at in range(6)], 0 * ANGLE)
    hanging["actual_TCP_force_2"] = 0 * ANGLE - 10
    path.write_text(rtde(**hanging, actual_TCP_pose_4=0 * ANGLE, actual_TCP_pose_5=0 * ANGLE))
    trace = open_one(path)
    forces = np.array([frame[:3] for _, frame in trace.frames()])
    assert forces == pytest.approx(-10 * np.c_[0 * ANGLE, np.sin(ANGLE), np.cos(ANGLE)])
    assert not trace.problems()


def test_a_tare_along_other_axes_is_refused(tmp_path):
    (base := tmp_path / "base.csv").write_text(rtde())
    (tool := tmp_path / "tool.csv").write_text(
        rtde(actual_TCP_pose_4=ANGLE, actual_TCP_pose_5=ANGLE)
    )
    with pytest.raises(InputError, match="different axes"):
        RecordedTare(open_one(base), open_one(tool))


def test_channels_in_rows_of_their_own_meet_at_one_time_but_bridge_no_gap(tmp_path):
    lines = [
        f"{t},{np.sin(t)},\n" + f"{t + 0.01},,{np.cos(t + 0.01)}\n" * int(t < 3) for t in TIMES_S
    ]
    (path := tmp_path / "two.csv").write_text("time_s,a,b\n" + "".join(lines))
    frames = np.array([frame for _, frame in open_one(path).frames()])
    assert frames[:150] == pytest.approx(np.c_[np.sin(TIMES_S), np.cos(TIMES_S)][:150], abs=1e-4)
    assert np.isnan(frames[160:, 1]).all()


def test_the_worksheet_with_times_is_read_and_sheet_chooses_among_several(tmp_path, capsys):
    book, path = Workbook(), str(tmp_path / "phone.xlsx")
    book.active.append(["event", "experiment time"])
    for name in ("Light", "Gyroscope"):
        sheet = book.create_sheet(name)
        for row in [("Time (s)", name), *zip(TIMES_S, SIGNAL, strict=True)]:
            sheet.append(row)
        book.save(path)
        if name == "Light":
            assert open_one(path).channel_names == ["light"]
    assert main(["inspect", path]) == 2
    assert "--sheet" in capsys.readouterr().err
    assert main(["inspect", path, "--json", "--sheet", "gyroscope"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["channels"] == ["gyroscope"]
    assert "the time is 'time_(s)'; no angle is read; the sensor is 'gyroscope'" in printed.err


def test_a_binary_format_is_named(tmp_path):
    (path := tmp_path / "ring.tdms").write_bytes(b"TDSm\x0e\0\0\0")
    with pytest.raises(InputError, match="LabVIEW TDMS file"):
        open_one(path)
