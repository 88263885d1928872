"""Opening the console in headless Chromium."""

import re
import shutil
import time
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def visiting(browser, launch, **device):
    """The console's page, which must raise no error and load nothing from elsewhere."""
    deadline = time.monotonic() + 60
    while not (printed := re.search(r"The console is at (\S+)\n", launch.output)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    with browser.new_context(**device) as context:
        page, errors, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(printed[1])
        yield page
    assert not errors
    assert all(url.startswith(printed[1]) for url in requests)
