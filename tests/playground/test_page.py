"""`svmopt playground` as a user meets it: a real server on loopback, and a real browser."""

import http.client
import re
import signal
import subprocess
import sys

import pytest

from tests.browsing import browser_page

pytest.importorskip("marimo")
psutil = pytest.importorskip("psutil")
expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture(scope="module")
def server():
    """The process and its port. It must end quietly on Ctrl-C."""
    command = [sys.executable, "-m", "svmopt", "playground", "--no-browser"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a parent may ignore it
    ) as process:
        try:
            yield process, int(re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())[1])
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[0], process.returncode) == ("", 0)
        finally:
            process.kill()


def test_it_listens_on_loopback_only_and_answers_only_to_its_own_name(server):
    process, port = server
    for name, status in {"localhost": 200, "elsewhere.test": 400}.items():
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        connection.request("GET", "/", headers={"Host": f"{name}:{port}"})
        assert connection.getresponse().status == status
        connection.close()
    sockets = psutil.Process(process.pid).net_connections()
    assert [tuple(s.laddr) for s in sockets if s.status == "LISTEN"] == [("127.0.0.1", port)]


def test_a_session_at_the_board(server):
    home = f"http://127.0.0.1:{server[1]}/"
    with browser_page(home) as (page, faults):
        facts, board = page.locator("#facts"), page.get_by_test_id("board")

        def point_at(x1, x2):
            box = board.bounding_box()
            page.mouse.move(
                box["x"] + box["width"] * (3 + x1) / 6, box["y"] + box["height"] * (3 - x2) / 6
            )

        def press(start, end=None):
            point_at(*start)
            page.mouse.down()
            point_at(*(end or start))
            page.mouse.up()

        def shows(pattern):
            expect(facts).to_contain_text(re.compile(pattern))

        def slide(index, key):
            page.get_by_role("slider").nth(index).press(key)

        page.goto(home)
        shows("optimal.*28: ")
        picture = page.get_by_alt_text("The points")
        first_picture = picture.get_attribute("src")

        # Two points 2 apart have a margin of 1; dragging one away widens it.
        page.get_by_label("Start from").select_option("Empty")
        shows("each class")
        page.get_by_label("Problem").select_option("Hard margin")
        expect(page.get_by_role("slider")).to_have_count(0)
        press((1, 0))
        page.get_by_role("radio", name="−1").click()
        press((-1, 0))
        shows(r"‖w‖(1|0\.99\d*|1\.00\d*)rows2: 2 support vectors")
        press((1, 0), (2, 0))
        shows(r"‖w‖1\.(5|49)")
        expect(picture).not_to_have_attribute("src", first_picture)

        # A point behind the other class needs a kernel, until it is removed.
        press((2.8, 0))
        page.get_by_label("Kernel").select_option("RBF")
        shows("optimal.*3: 3 support vectors, 0 misclassified")
        before = facts.inner_text()
        slide(0, "End")
        expect(facts).not_to_have_text(before, use_inner_text=True)
        page.get_by_label("Kernel").select_option("Linear")
        shows("no hard margin.*witness")
        press((2.8, 0))
        shows("optimal.*2: ")

        # At C = 0.01 both multipliers are C, so ‖w‖ = 3C.
        page.get_by_label("Problem").select_option("Soft margin")
        slide(0, "Home")
        shows(r"‖w‖33\.")

        page.get_by_label("Start from").select_option("Moons")
        page.get_by_label("Problem").select_option("Imitation (C.1)")
        page.get_by_role("radio", name="Subgradient").click()
        shows("step 1cert")
        for button, step in {"Step": 2, "10 steps": 12, "Restart": 1}.items():
            page.get_by_role("button", name=button, exact=True).click()
            shows(f"step {step}cert")
        expect(page.get_by_alt_text("The multiplier")).to_be_visible()
        expect(page.locator(".katex").first).to_be_visible()
        assert faults == []
