"""Viscosities and fills of real liquids from their ring-downs, all through the command line.

python -m benchmarks.real_liquids DATA, a folder that holds vid2visc_ringdown, lai_bottle_ringdown
and robot_slosh_bag. It runs benchmarks.ring_downs too, and fails if a target is missed.
"""

import argparse
import contextlib
import csv
import io
import json
import math
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from active_tactile.cli.main import main
from active_tactile.simulation.lying import section
from benchmarks import ring_downs
from benchmarks.markdown import table

MOST_RMSE, LEAST_HELD, MOST_FILL_ERROR, MOST_MISSED = 0.3, 5, 0.04, 0.1
# Neither source gives its bottles' sizes, nor vid2visc its fill.
HALF, UNCALIBRATED = 0.5, ("25x8", "33x10", "15x6")
ROBOT_WIDTH_CM, MOST_WIDTH_ERROR = 9.8, 0.05
GLYCEROL_DENSITY, MIX_ML = 1.26, 200
LABEL_COLUMNS = ("recording", "liquid", "viscosity_cp", "viscosity", "fill")


@dataclass(frozen=True)
class Recording:
    path: Path
    liquid: str
    viscosity_cst: float | None
    fill: float = HALF

    def holds(self, result):
        low, high = result["interval_cst"]
        return low <= self.viscosity_cst <= high


class Refused(Exception):
    pass


def command(*arguments):
    output, errors = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
        if main(list(map(str, arguments))):
            raise Refused(errors.getvalue())
    return output.getvalue()


def split(source, folder):
    """Write one trace a recording, without the label columns, and give its path and labels."""
    with source.open() as file:
        reader = csv.DictReader(file)
        columns = [name for name in reader.fieldnames if name not in LABEL_COLUMNS]
        recordings = groupby(reader, lambda row: {name: row.get(name) for name in LABEL_COLUMNS})
        for number, (labels, rows) in enumerate(recordings):
            path = folder / f"{source.parent.name}_{number:02}.csv"
            lines = [columns, *([row[name] for name in columns] for row in rows)]
            path.write_text("".join(",".join(line) + "\n" for line in lines))
            yield path, labels


def vid2visc(data, folder):
    """A mix's density is taken to be linear in its share of glycerol."""
    for path, labels in split(data / "vid2visc_ringdown/traces.csv", folder):
        liquid, viscosity_cst = labels["liquid"], None
        if labels["viscosity_cp"]:
            share = int(liquid.removeprefix("vol")) / MIX_ML
            viscosity_cst = float(labels["viscosity_cp"]) / (1 + share * (GLYCEROL_DENSITY - 1))
        yield Recording(path, liquid, viscosity_cst)


def lai(data, folder):
    """No density is given, so a mPa·s is taken for a cSt."""
    for path, labels in split(data / "lai_bottle_ringdown/traces.csv", folder):
        yield Recording(path, labels["liquid"], float(labels["viscosity"]), float(labels["fill"]))


def trained(recordings, name):
    folder = recordings[0].path.parent
    labels, model = folder / "labels.yaml", folder / f"{name}.npz"
    line = "{0.path.name}: {{viscosity_cst: {0.viscosity_cst:.4f}, fill: {0.fill}}}\n"
    labels.write_text("".join(map(line.format, recordings)))
    paths = [recording.path for recording in recordings]
    command("train", *paths, "--corrections", labels, "-o", model)
    return model


def estimated(recording, model, *options):
    """A recording that is refused counts as flagged."""
    try:
        return json.loads(command("estimate", recording.path, "--model", model, "--json", *options))
    except Refused:
        return {"viscosity_cst": None, "fill": None, "outside_model": True}


def shown(result):
    if result["viscosity_cst"] is None:
        return "no slosh"
    low, high = result["interval_cst"]
    flag = ", flagged" * result["outside_model"]
    return f"{result['viscosity_cst']:.1f} ({low:.1f} to {high:.3g}){flag}"


def width(result):
    return result["interval_cst"][1] / result["interval_cst"][0]


def rmse(errors):
    return math.sqrt(np.mean(np.square(errors)))


def leave_one_mix_out(mixes):
    """The rivals are the mean of the other seven, and a line through their resonances."""
    truths = np.log10([mix.viscosity_cst for mix in mixes])
    ringing_hz = np.array([ring_downs.inspected(mix.path)["ringing_hz"] for mix in mixes])
    inner, known, unknown, by_mean, by_line = mixes[1:-1], [], [], [], []
    for index, mix in enumerate(inner, 1):
        model = trained([other for other in mixes if other != mix], "seven")
        known.append(estimated(mix, model, "--known-fill", HALF))
        unknown.append(estimated(mix, model))
        others = np.arange(len(mixes)) != index
        by_mean.append(truths[others].mean())
        line = np.polyfit(ringing_hz[others], truths[others], 1)
        by_line.append(np.polyval(line, ringing_hz[index]))

    def scores(results):
        errors = np.log10([result["viscosity_cst"] for result in results]) - truths[1:-1]
        held = sum(map(Recording.holds, inner, results))
        return rmse(errors), held, f"×{np.median(list(map(width, results))):.0f}"

    rows = [
        [f"{mix.viscosity_cst:.1f}", *(f"{shown(r)}, ×{width(r):.0f}" for r in results)]
        for mix, *results in zip(inner, known, unknown, strict=True)
    ]
    errors, held, widths = zip(scores(known), scores(unknown), strict=True)
    rows += [["RMSE in log10", *(f"{e:.2f}" for e in errors)], ["Held, of 6", *held]]
    print(table(["Mix, cSt", "Fill known", "Fill estimated"], [*rows, ["Median width", *widths]]))
    print(
        f"RMSE of the other seven's mean: {rmse(by_mean - truths[1:-1]):.2f}; of a line through "
        f"their resonances, which needs the fill known: {rmse(by_line - truths[1:-1]):.2f}\n"
    )
    return errors[0] <= MOST_RMSE and held[0] >= LEAST_HELD


def shallow_water_fill(recording, half):
    """The rival: the frequency goes as the root of the mean depth."""
    own_hz, half_hz = (ring_downs.inspected(each.path)["ringing_hz"] for each in (recording, half))
    fills = np.linspace(0.05, 0.95, 91)
    depths = section(fills, 1.0).depth_m / section(HALF, 1.0).depth_m
    return np.interp((own_hz / half_hz) ** 2, depths, fills)


def other_fills(bottles, models):
    """A fill that is flagged, or whose bottle `train` refused, counts as missed by any amount."""
    rows, errors, rivals, results = [], [], [], {}
    for liquid, (third, half, two_thirds) in bottles.items():
        rows.append([liquid, f"{half.viscosity_cst:g}"])
        for recording in third, two_thirds:
            rivals.append(abs(shallow_water_fill(recording, half) - recording.fill))
            if liquid not in models:
                errors.append(math.inf)
                rows[-1] += ["refused", ""]
                continue
            result = estimated(recording, models[liquid])
            if result["fill"] is None:
                errors.append(math.inf)
                rows[-1] += ["none", shown(result)]
                continue
            results[recording] = result
            fill, low, high = 100 * np.array([result["fill"], *result["interval_fill"]])
            errors.append(math.inf if result["outside_model"] else abs(fill / 100 - recording.fill))
            rows[-1] += [f"{fill:.0f} ({low:.0f} to {high:.0f})", shown(result)]
    print(table(["Bottle", "cSt", "Fill at 33%", "cSt", "Fill at 67%", "cSt"], rows))
    standing = list(filter(math.isfinite, errors))
    fills_held = sum(
        result["interval_fill"][0] <= recording.fill <= result["interval_fill"][1]
        for recording, result in results.items()
    )
    print(
        f"Median error of {len(errors)} fills: {100 * np.median(errors):.1f} points, and of the "
        f"{len(standing)} that stand, {100 * np.median(standing):.1f}. By the shallow-water ratio: "
        f"{100 * np.median(rivals):.1f}. Of {len(results)} intervals, {fills_held} hold "
        f"the fill and {sum(map(Recording.holds, results, results.values()))} the viscosity.\n"
    )
    return np.median(errors) <= MOST_FILL_ERROR


def unsuited_models(cases):
    """Each case is pairs of a labelled recording and a model that never met its bottle."""
    rows, passed = [], True
    for name, pairs in cases.items():
        results = [(recording, estimated(recording, model)) for recording, model in pairs]
        standing = [(one, result) for one, result in results if not result["outside_model"]]
        missed = [(one, result) for one, result in standing if not one.holds(result)]
        worst = max(
            (
                max(
                    r["interval_cst"][0] / one.viscosity_cst,
                    one.viscosity_cst / r["interval_cst"][1],
                )
                for one, r in missed
            ),
            default=None,
        )
        rows.append(
            [
                name,
                len(results),
                len(results) - len(standing),
                len(missed),
                f"×{worst:.1f}" if worst else "",
                f"×{np.median([width(result) for _, result in standing]):.0f}",
            ]
        )
        passed &= len(missed) <= MOST_MISSED * len(results)
    header = ["Model", "Runs", "Flagged", "Unflagged misses", "Worst, past its end", "Median width"]
    print(table(header, rows))
    return passed


def household(recordings, model):
    """They have no labels, so nothing here can fail."""
    rows = []
    for liquid, repeats in groupby(recordings, lambda recording: recording.liquid):
        repeats = list(repeats)
        rows.append([liquid, len(repeats)])
        for options in (), ("--known-fill", HALF):
            results = [estimated(recording, model, *options) for recording in repeats]
            standing = [result for result in results if not result["outside_model"]]
            narrowest = shown(min(standing, key=width)) if standing else ""
            rows[-1] += [len(results) - len(standing), narrowest]
    columns = ["Flagged", "Narrowest of the rest", "Flagged, fill given as 0.5", "Narrowest"]
    print(table(["Liquid", "Recordings", *columns], rows))


def robot(bag):
    """Water, presumably, in a cylinder 9.8 cm wide."""
    result = json.loads(command("estimate", bag, "--container", "upright", "--json"))
    low, high = result["interval_cst"]
    print(f"The robot's bag, as `upright`: {result['width_cm']:.2f} cm, {shown(result)} cSt.")
    sound = not result["outside_model"] and low < 1 < high < 10
    return sound and abs(result["width_cm"] / ROBOT_WIDTH_CM - 1) < MOST_WIDTH_ERROR


def run(data, folder):
    """Whether each target is met, by name."""
    filmed, felt = list(vid2visc(data, folder)), list(lai(data, folder))
    mixes = sorted((one for one in filmed if one.viscosity_cst), key=lambda one: one.viscosity_cst)
    bottles = {liquid: list(fills) for liquid, fills in groupby(felt, lambda one: one.liquid)}
    models = {}
    for liquid, (_, half, _) in bottles.items():
        with contextlib.suppress(Refused):
            models[liquid] = trained([half], liquid)
    of_mixes, cases = trained(mixes, "mixes"), {}
    for size in UNCALIBRATED:
        model = folder / f"{size}.npz"
        command("train", "--container", size, "-o", model)
        cases[f"`lying:{size}`"] = [(recording, model) for recording in mixes + felt]
    cases["The eight mixes', on the ten bottles"] = [(recording, of_mixes) for recording in felt]
    cases["Each bottle's, on the other nine half full"] = [
        (half, model)
        for liquid, model in models.items()
        for _, half, _ in bottles.values()
        if half.liquid != liquid
    ]
    met = {
        "viscosities of the mixes": leave_one_mix_out(mixes),
        "fills of the bottles": other_fills(bottles, models),
        "models that never met the bottle": unsuited_models(cases),
    }
    household([one for one in filmed if not one.viscosity_cst], of_mixes)
    met["the robot's bag"] = robot(data / "robot_slosh_bag/y_noRot.bag")
    return met | {"resonances": ring_downs.run(data)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    with TemporaryDirectory() as scratch:
        targets = run(parser.parse_args().data, Path(scratch))
    if failed := [name for name, met in targets.items() if not met]:
        raise SystemExit(f"Missed: {'; '.join(failed)}")
    print("Every target is met.")
