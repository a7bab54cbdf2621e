"""The console, in a real browser."""

import numpy as np
import pytest

from browser import chromium, paint, texts
from calls import create, load, upsert
from server_process import is_sanitized, wait_until
from stubs import pb

pytestmark = pytest.mark.skipif(is_sanitized(), reason="test_http.py covers the server's part")
MARKUP = "<img src=x onerror=document.title='owned'><b>bold</b>"
ORANGE_PIXELS = """
    const canvas = document.querySelector(arguments[0]);
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((red, i) => i % 4 == 0 && red != data[i + 2]).length"""


@pytest.fixture(scope="module")
def shared_page():
    with chromium() as driver:
        yield driver


@pytest.fixture
def page(shared_page):
    yield shared_page
    shared_page.get("about:blank")


def expect(page, selector, wanted):
    try:
        wait_until(lambda: texts(page, selector)[:len(wanted)] == wanted, selector, seconds=30)
    except TimeoutError:
        pytest.fail(f"{selector} has {texts(page, selector)}, and the page says {texts(page, '#trouble')}")


def test_painting_misleads_the_plain_search_until_enough_is_ignored(page, start_server):
    server = start_server("--http-listen", "0")
    images = np.zeros((2, 20, 20), np.uint8)
    images[1] = 1
    images[1, 8:12, 8:12] = 255
    load(server, "images", images.reshape(2, -1), image_shape=[20, 20], distance={"ignore": 16})
    page.get(f"http://{server.http_address}/")
    expect(page, "#plain b", ["0", "1"])

    paint(page, (0.5, 0.5))
    expect(page, "#plain b", ["1", "0"])
    assert texts(page, "#robust b") == ["0", "1"]
    assert [page.execute_script(ORANGE_PIXELS, f"#{side} canvas") for side in ("plain", "robust")] == [0, 16]
    page.execute_script("const slider = document.getElementById('ignore'); slider.value = 3; slider.oninput()")
    expect(page, "#robust b", ["1", "0"])
    page.find_element("id", "reset").click()
    expect(page, "#plain b", ["0", "1"])
    assert [entry for entry in page.get_log("browser") if server.http_address in entry["message"]] == []


def test_gaps_are_plotted_and_markup_stays_text(page, start_server):
    server = start_server("--http-listen", "0")
    create(server, "records", dimension=3, coordinate_names=[MARKUP, "b", "c"], distance={"ignore": 1})
    upsert(server, "records", [MARKUP, "other"], np.array([[1, 2, 3], [90, 2, 4]]), [{MARKUP: [MARKUP, 1]}, {}])
    page.get(f"http://{server.http_address}/")
    expect(page, "#robust b", [MARKUP, "other"])
    assert texts(page, "#robust li:first-child small")[1] == f"{MARKUP}: [{MARKUP}, 1]"
    assert texts(page, "#robust small.dropped")[1] == f"dropped {MARKUP} (89)"
    assert texts(page, "#robust rect.dropped") == [f"{MARKUP}: 89"]
    assert page.title == "robustnn" and texts(page, "img") == []

    page.find_element("id", "leave-out").click()
    expect(page, "#plain b", ["other"])
    page.find_element("css selector", "textarea").send_keys("x")
    expect(page, "#trouble", ["c is not a number."])


def test_it_asks_for_a_key_and_follows_the_collections(page, start_server):
    server = start_server("--http-listen", "0", environment={"ROBUSTNN_API_KEY": "secret"})
    page.get(f"http://{server.http_address}/")
    wait_until(page.find_element("id", "key").is_displayed, "the key's field")
    page.find_element("id", "key").send_keys("secret\n")
    wait_until(page.find_element("id", "empty").is_displayed, "the empty list")
    request = pb.CreateCollectionRequest(collection="later", settings={"dimension": 2})
    server.stub.CreateCollection(request, metadata=[("authorization", "Bearer secret")])
    expect(page, "#collections button", ["later0 points × 2"])
