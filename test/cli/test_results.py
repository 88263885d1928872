"""How a reading is shown, in the terminal and as JSON."""

import json
import math

import numpy as np
import pytest

from active_tactile.cli.container_picture import picture
from active_tactile.cli.narration import Narration
from active_tactile.hardware.shake import Shake
from active_tactile.probing import Estimate, Reading
from active_tactile.probing.reading import Measurement
from active_tactile.viscosity.quantities import FILL, MASS, VISCOSITY, VOLUME, WIDTH

NO_VISCOSITY = Estimate.unknown(VISCOSITY)


def estimate(quantity, value, open_end=""):
    return Estimate(quantity, value, (value / 2, value * 2), np.empty(0), np.empty(0), open_end)


def reading(*estimates, **others):
    return Reading({one.quantity.name: one for one in estimates}, **others)


def shown(capsys, found, container="upright:6.4x20"):
    Narration(as_json=True).result(Measurement(found, (Shake(3.0),), 6.0), container)
    output, words = capsys.readouterr()
    return json.loads(output, parse_constant=pytest.fail), words


def test_contents_amount_and_thickness_come_first(capsys):
    estimates = estimate(VISCOSITY, 100), estimate(WIDTH, 6), estimate(MASS, 300)
    result, words = shown(capsys, reading(*estimates, contents="liquid"))
    places = [
        words.index(title) for title in ("Contents: a liquid", "Mass:", "Viscosity:", "Width:")
    ]
    assert places == sorted(places)
    assert (result["mass_g"], result["interval_mass_g"]) == (300, [150, 600])
    assert [result[key] for key in ("volume_ml", "interval_fill", "decay_per_s")] == [None] * 3


@pytest.mark.parametrize("contents", ["still", "empty"])
def test_only_a_liquid_has_a_viscosity_and_the_others_are_answers_too(capsys, contents):
    found = reading(NO_VISCOSITY, contents=contents, causes=("nothing sloshes",))
    result, words = shown(capsys, found)
    assert (result["contents"], result["viscosity_cst"], result["interval_cst"]) == (
        contents,
        None,
        None,
    )
    assert result["outside_model"]
    assert f"Contents: {contents}" in words
    assert not any(word in words for word in ("Viscosity", "nan", "Do not trust"))
    assert "Do not trust" in shown(capsys, found.doubted("another rig"))[1]


@pytest.mark.parametrize(("end", "bound"), [("low", "at most 8 cSt"), ("high", "at least 2 cSt")])
def test_an_open_end_is_no_bound(capsys, end, bound):
    result, words = shown(capsys, reading(estimate(VISCOSITY, 4, end), contents="liquid"))
    assert f"Viscosity: {bound}" in words
    assert result["open_ends"] == {"viscosity_cst": end}


def wet_share(rows):
    wet = sum("~" in row or "::" in row for row in rows)
    return max(wet - 0.5, 0) / (len(rows) - 2)


@pytest.mark.parametrize("name", ["upright:6.4x20", "box:7x7.5x20", "lying:25x8"])
@pytest.mark.parametrize("fill", [0.2, 0.5, 0.8])
def test_the_level_is_drawn_where_it_is(name, fill):
    rows = picture(name, reading(estimate(FILL, fill), contents="liquid"))
    assert wet_share(rows) == pytest.approx(fill, abs=0.17)
    assert len(set(map(len, rows))) == 1


def test_the_level_in_an_unknown_container_comes_from_its_volume_or_is_not_claimed():
    width, volume = estimate(WIDTH, 8), estimate(VOLUME, math.pi * 16 * 10)
    assert 0 < wet_share(picture("upright", reading(width, volume))) < 1
    unknown = picture("upright", reading(width))
    assert (wet_share(unknown), "?" in "".join(unknown)) == (0, True)
    assert picture("", reading(width)) == []
