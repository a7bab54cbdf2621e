"""Drives the console in headless Chromium."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

_FLAGS = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
          "disable-component-update", "disable-sync", "no-proxy-server", "window-size=1280,960"]


@contextmanager
def chromium() -> Iterator[Any]:
    options: Any = webdriver.ChromeOptions()
    # Chromium does not start as root with its sandbox on.
    for flag in _FLAGS + (["no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(f"--{flag}")
    options.ignore_local_proxy_environment_variables()
    driver: Any = webdriver.Chrome(service=Service(shutil.which("chromedriver") or "chromedriver"), options=options)
    try:
        yield driver
    finally:
        driver.quit()


def texts(driver: Any, selector: str) -> list[str]:
    found: list[str] = driver.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)", selector)
    return found


def paint(driver: Any, *spots: tuple[float, float]) -> None:
    """Drags over the query, through spots given as shares of its width and height."""
    canvas = driver.find_element("css selector", "#editor canvas")
    actions: Any = webdriver.ActionChains(driver, duration=0)  # type: ignore[no-untyped-call]
    for number, (across, down) in enumerate(spots):
        actions.move_to_element_with_offset(canvas, (across - 0.5) * canvas.size["width"],
                                            (down - 0.5) * canvas.size["height"])
        if number == 0:
            actions.click_and_hold()
    actions.release().perform()
