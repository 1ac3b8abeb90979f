"""Playwright cannot drive Debian's Firefox, so one walk through the page uses Mozilla's driver."""

import shutil
import socket
from pathlib import Path

import pytest


@pytest.fixture
def firefox():
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    browser = Marionette(bin=shutil.which("firefox-esr"), headless=True, port=port, gecko_log="log")
    browser.start_session()
    yield browser
    browser.cleanup()


@pytest.mark.firefox
def test_answers_are_given_kept_and_shown(people, dhat, firefox):
    dhat("run", people, "-o", "out")
    dhat("report", "out")
    firefox.navigate(f"{Path('out/report.html').resolve().as_uri()}#sample")
    firefox.find_element("id", "same").click()
    firefox.find_element("id", "next").send_keys("d")
    firefox.refresh()
    assert firefox.find_element("id", "status").text == "2 answers, not yet saved."
    assert "1 of 2 checked" in firefox.find_element("id", "purpose").text
    firefox.navigate(f"{Path('out/report.html').resolve().as_uri()}#clusters")
    firefox.refresh()
    firefox.find_element("id", "search").send_keys("haddad")
    assert firefox.find_element("id", "listed").text == "1 row found, in 1 cluster."
