"""Opening the console in headless Chromium."""

import re
import shutil
import time
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
PHONE_ON_ITS_SIDE = PHONE | {"viewport": {"width": 667, "height": 331}}
LAPTOP = {"viewport": {"width": 1366, "height": 657}}
_NOTE_COMMANDS = """{
  const send = WebSocket.prototype.send;
  window.sent = [];
  WebSocket.prototype.send = function (text) {
    if (text.includes('"verb"')) sent.push(JSON.parse(text).verb);
    send.call(this, text);
  };
}"""


def address_of(launch):
    deadline = time.monotonic() + 60
    while not (printed := re.search(r"The console is at (\S+)\n", launch.output)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return printed[1]


@contextmanager
def visiting(browser, url, fake_clock=False, **device):
    """The console's page, which must raise no error and load nothing from elsewhere.

    Its variable `sent` lists the verbs of the commands that it has sent.
    """
    with browser.new_context(**device) as context:
        context.set_default_timeout(60_000)
        page, errors, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.add_init_script(_NOTE_COMMANDS)
        if fake_clock:
            page.clock.install()
        page.goto(url)
        yield page
    assert not errors
    assert all(request.startswith(url) for request in requests)


def step(page, name):
    return page.locator("#steps").get_by_role("button", name=name, exact=True)


def is_uncovered(locator):
    """Whether all of it is on screen, with nothing on top of any corner."""
    return locator.evaluate("""(element) => {
        const { left, right, top, bottom } = element.getBoundingClientRect();
        return [left + 4, right - 4].every((x) => [top + 4, bottom - 4].every((y) =>
            element.contains(document.elementFromPoint(x, y))));
    }""")


def note_changes(page, selector):
    """Returns a function that gives each text that the element has shown from now on."""
    notes = page.locator(selector).evaluate_handle("""(element) => {
        const texts = [];
        const note = () => {
            const text = element.hidden ? "" : element.textContent.trim();
            if (text !== texts.at(-1)) texts.push(text);
        };
        const all = { attributes: true, childList: true, subtree: true };
        new MutationObserver(note).observe(element, all);
        return texts;
    }""")
    return lambda: list(filter(None, notes.json_value()))


def double_press(page, selector):
    """With the mouse, or a finger. The events say that they are 0.2 s apart, whatever the load."""
    box = page.locator(selector).first.bounding_box()
    place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    session, began_s = page.context.new_cdp_session(page), time.time()
    touches = page.evaluate("navigator.maxTouchPoints")
    for count in (1, 2):
        at = {"timestamp": began_s + 0.2 * (count - 1)}
        for mouse, touch, fingers in (("Pressed", "Start", [place]), ("Released", "End", [])):
            if touches:
                event = {"type": f"touch{touch}", "touchPoints": fingers}
            else:
                event = {"type": f"mouse{mouse}", "button": "left", "clickCount": count, **place}
            session.send(f"Input.dispatch{'Touch' if touches else 'Mouse'}Event", event | at)
