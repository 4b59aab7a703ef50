import socket
import sys
import threading
import webbrowser

import pytest


def test_without_the_extra_it_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "marimo", None)
    assert 'pip install ".[playground]"' in run("playground").refusal()


def test_a_port_in_use_is_refused(run):
    pytest.importorskip("marimo")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in run(f"playground --port {taken.getsockname()[1]}").refusal()


def test_it_opens_the_address_that_it_prints(run, monkeypatch):
    server = pytest.importorskip("svmopt.playground.server")
    opened, done = [], threading.Event()
    monkeypatch.setattr(webbrowser, "open", lambda address: (opened.append(address), done.set()))
    monkeypatch.setattr(server, "serve", lambda listener: done.wait(60))
    printed = run("playground").out
    assert opened[0] in printed.split()
