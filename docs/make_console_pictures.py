"""Draws the console's pictures in docs/images, from a simulated run and a lesson.

PYTHONPATH=test python docs/make_console_pictures.py
"""

import io
import tempfile
from pathlib import Path

import yaml
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from browsing import CHROMIUM, address_of, visiting
from launching import launched
from robot_bench import config_file

IMAGES = Path(__file__).with_name("images")
# About the narrowest window with three columns, so that the text stays legible in a README.
SCREEN = {"viewport": {"width": 1080, "height": 724}, "device_scale_factor": 2}
# So that a busy computer does not stall the page.
PATIENT = {"link_timeout_s": 30.0}
DRINK = {
    "boil": "boil the water",
    "cup": "fetch a cup",
    "tea bag": "put in a tea bag",
    "grind": "grind the beans",
    "filter": "fill the filter",
    "pour": "pour the water",
    "milk": "add milk",
    "serve": "serve it",
}
# By the keys of its steps.
DEMONSTRATIONS = "12368f 241568f 231678f 4512678f 21368f 124568f 415268f 231678f".replace(" ", "")


def save(picture, name):
    image = Image.open(io.BytesIO(picture)).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(IMAGES / name, optimize=True)


def measuring(browser, folder):
    """The estimator is told only that the container is upright, and what it weighs."""
    truth = {"container": "upright:7x18", "viscosity": 120, "fill": 0.6, "empty_g": 40}
    config = config_file(folder, PATIENT)
    options = {"sensor": "wrist", "model": "none", "console": True, "config": config}
    with (
        launched("sim.launch.xml", quiet=True, **options, **truth) as launch,
        visiting(browser, address_of(launch), **SCREEN) as page,
    ):
        page.click("#choose")
        page.select_option("#kind", "upright")
        page.fill("#empty-g", str(truth["empty_g"]))
        page.keyboard.press("Enter")
        expect(page.locator("#start")).to_be_enabled()
        for button, doing, done in [
            ("#tare", "#tared", "ago"),
            ("#start", "#run-state", "Finished"),
        ]:
            page.wait_for_timeout(600)  # Or it would be taken for a double click.
            page.click(button)
            page.click("#agree")
            expect(page.locator(doing)).to_contain_text(done)
        page.mouse.move(0, 0)
        save(page.screenshot(full_page=True), "console-measuring.png")


def teaching(browser, folder):
    steps = [{name: phrase} for name, phrase in DRINK.items()]
    (task := folder / "drink.yaml").write_text(yaml.safe_dump({"name": "A drink", "steps": steps}))
    with (
        launched("teach.launch.xml", task=task, quiet=True, **PATIENT) as launch,
        visiting(browser, address_of(launch), **SCREEN) as page,
    ):
        expect(page.locator("#steps button").first).to_be_enabled()
        for count, key in enumerate(DEMONSTRATIONS):
            page.keyboard.press(key)
            page.wait_for_timeout(100)
            expect(page.locator("#trail .pending")).to_have_count(0)
            if count > len(DEMONSTRATIONS) / 2 and page.locator(".asking").count():
                break
        page.wait_for_timeout(1000)
        save(page.screenshot(), "console-teaching.png")


if __name__ == "__main__":
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM)
        measuring(chromium, Path(folder))
        teaching(chromium, Path(folder))
