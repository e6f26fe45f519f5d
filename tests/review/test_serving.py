"""Who is let in, and what is served."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner

from cluereel.cli.main import main
from cluereel.review.access import TOKEN_VARIABLE, cookie_for
from tests.review.rig import JAR

TOKEN = "a-token-for-this-test"
PUBLIC = {"review.public_names": ["review.example"]}


def decision(app):
    return {"reviewer": "first", "video_id": "bakery", "content": app.next()["content"], "action": "accept"}


def test_foreign_host_names_are_refused(serve):
    app = serve()
    foreign = (
        "evil.example",
        "localhost.evil.example",
        "127.0.0.1.evil.example",
        "evil.example@localhost",
        "[",
        "",
    )
    for path in ("/", "/api/overview", "/static/main.js"):
        assert {app.http.get(path, headers={"Host": host}).status_code for host in foreign} <= {400, 403}
        for host in ("localhost:9000", "LOCALHOST", "[::1]:8765"):
            assert app.http.get(path, headers={"Host": host}).status_code == 200


def test_other_sites_can_neither_write_nor_read(workspace, serve):
    app = serve()
    body = decision(app)
    senders = [{"Origin": origin} for origin in ("https://evil.example", "null", "http://127.0.0.1:1")]
    for headers in (*senders, {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}):
        assert app.http.post("/api/judge", json=body, headers=headers).status_code == 403
        assert app.http.get("/media/bakery", headers=headers).status_code == 403
        assert (
            "frame-ancestors 'none'" in app.http.get("/", headers=headers).headers["content-security-policy"]
        )
    for headers in ({"Content-Type": "text/plain"}, {}):
        assert app.http.post("/api/judge", content=json.dumps(body), headers=headers).status_code == 415
    assert not workspace.exists("reviews")
    assert app.http.post("/api/judge", json=body, headers={"Origin": app.url}).status_code == 200


def test_bodies_that_are_too_large_or_no_json_are_refused(workspace, serve):
    app = serve()
    body, as_json = decision(app), {"Content-Type": "application/json"}
    assert app.http.post("/api/judge", json=body | {"note": "x" * 600_000}).status_code == 413
    assert app.http.post("/api/judge", content=iter([b"{}"]), headers=as_json).status_code == 413
    for content in ("{", "[" * 100_000, json.dumps(body | {"note": "\ud800"})):
        assert app.http.post("/api/judge", content=content, headers=as_json).status_code in (400, 422)
    assert not workspace.exists("reviews")


def test_with_a_token_nothing_of_the_workspace_is_served_without_it(workspace, serve, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    http = serve(PUBLIC).http
    http.headers["Host"] = "review.example"
    paths = ("/", "/api/overview", "/api/videos/bakery", "/media/bakery", "/media/bakery/proof")
    for headers in (
        {},
        {"Authorization": f"Bearer {TOKEN}x"},
        {"Cookie": f"{cookie_for(TOKEN, workspace.location)[0]}="},
    ):
        assert {http.get(path, headers=headers).status_code for path in paths} == {401}
        assert http.post("/api/sign-in", json={}, headers=headers).status_code == 401
    signed_in = http.post("/api/sign-in", json={}, headers={"Authorization": f"Bearer {TOKEN}"})
    cookie = signed_in.headers["set-cookie"]
    assert "HttpOnly" in cookie and "Max-Age" in cookie and TOKEN not in cookie
    assert http.get("/api/overview").status_code == 200
    assert http.get("/api/overview", headers={"Host": "evil.example"}).status_code == 403


def test_static_files_end_at_their_folder(serve):
    http = serve().http
    for path in ("/static/%2e%2e/app.py", "/static/..%2fapp.py", "/media/..%2fworkspace.json", "/docs"):
        assert http.get(path).status_code == 404


@pytest.mark.parametrize("words", [["--host", "0.0.0.0"], ["--set", "review.public_names=review.example"]])
@pytest.mark.parametrize("token", ["", "short"])
def test_beyond_loopback_the_command_does_not_start_without_a_token(workspace, words, token, monkeypatch):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It opened a port."))
    result = CliRunner().invoke(
        main, ["review", "-w", workspace.location, *words], env={TOKEN_VARIABLE: token}
    )
    assert result.exit_code == 2 and TOKEN_VARIABLE in result.output


def test_a_taken_port_or_a_missing_workspace_is_wrong_usage(workspace, serve, tmp_path):
    port = serve().url.rpartition(":")[2]
    for folder, named in ((workspace.location, "--port"), (str(tmp_path / "none"), "no workspace")):
        result = CliRunner().invoke(main, ["review", "-w", folder, "--port", port])
        assert result.exit_code == 2 and named in result.output


def test_a_damaged_file_is_named(workspace, serve):
    app = serve()
    workspace.write_bytes("videos/bakery/questions.json", b"{")
    assert "questions.json" in app.get("next", 500, reviewer="first")["detail"]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_the_command_listens_on_loopback_and_stops_quietly_during_a_check(workspace, standin):
    standin.inject("hang", times=None)
    words = ["review", "-w", workspace.location, "--port", "0", "--json", "--set", "checks.media_share=0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([Path(sys.executable).with_name("cluereel"), *words], **pipes) as app:
        try:
            url = json.loads(app.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            form = JAR | {"reviewer": "first", "video_id": "bakery"}
            assert httpx.post(f"{url}/api/revise", json=form, trust_env=False, timeout=60).is_success
            while not standin.totals().requests:
                time.sleep(0.05)
            # A request that is still open, as a paused player's is.
            with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as held:
                headers = "Host: localhost\r\nContent-Type: application/json\r\nContent-Length: 9"
                held.sendall(f"POST /api/undo HTTP/1.1\r\n{headers}\r\n\r\n{{".encode())
                assert httpx.get(f"{url}/api/overview", trust_env=False).json()["funnel"]["accepted"] == 4
                app.send_signal(signal.SIGINT)
                assert (app.wait(30), app.stderr.read()) == (0, b"")
        finally:
            app.kill()
