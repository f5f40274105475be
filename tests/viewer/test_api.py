import hashlib
import json
import os
import re
import subprocess
import sys

import pytest

from coatcheck.history.opening import Archive
from coatcheck.viewer.application import create_app
from coatcheck.viewer.guard import KEY_HEADER
from tests.support.cli import COATCHECK, User
from tests.support.gateway import Served
from tests.support.provider import Provider
from tests.support.secrets import AWKWARD
from tests.viewer.site import DEPLOY, TOKEN, fetch


def test_every_route_is_guarded(site):
    cookie = {"cookie": fetch(site.url, f"/?token={site.token}").getheader("set-cookie").partition(";")[0]}
    key = {KEY_HEADER: hashlib.sha256(site.token.encode()).hexdigest()}
    agents_token = site.served.bases["anthropic"].split("/")[4]
    refused = [
        ({}, 401),
        ({"authorization": f"Bearer {agents_token}"}, 401),
        ({**key, "cookie": cookie["cookie"] + "é"}, 401),
        (key, 401),
        ({**site.bearer, "host": "rebound.example"}, 403),
        ({**cookie, **key, "origin": "http://127.0.0.1:1"}, 403),
        ({**site.bearer, "origin": "null"}, 403),
    ]
    routes = [(method, route.path) for route in create_app(None).routes for method in route.methods]
    assert {("GET", "/api/v1/sessions"), ("GET", "/api/v1/tasks"), ("POST", "/page/chats")} < set(routes)
    for method, template in routes:
        path = re.sub(r"\{.*?\}", DEPLOY, template)
        others = [({**cookie, **key, "sec-fetch-site": "same-site"}, 403)] * (path != "/")
        if path != "/" and not path.startswith("/static/"):
            others += [({**cookie, "origin": site.origin}, 401), ({**cookie, KEY_HEADER: "0" * 64}, 401)]
        for headers, status in refused + others:
            response = fetch(site.url, path, method, headers)
            assert response.status == status, (method, path, headers)
        admitted = fetch(site.url, path, method, {**cookie, **key, "origin": site.origin})
        assert admitted.status in (200, 400, 404), (path, admitted.data)
        assert admitted.getheader("cache-control") == "no-store"
        assert "default-src 'none'" in admitted.getheader("content-security-policy")


def test_the_token_is_exchanged_for_a_cookie_at_the_page_alone(site):
    cookie = fetch(site.url, f"/?token={site.token}").getheader("set-cookie")
    assert cookie.endswith("HttpOnly; SameSite=Strict")
    assert site.token not in cookie
    assert fetch(site.url, "/?token=wrong", headers={"cookie": cookie.partition(";")[0]}).status == 401
    assert fetch(site.url, f"/api/v1/sessions?token={site.token}").status == 401
    assert fetch(site.url, f"/s/{site.token}/anthropic/v1/messages", "POST").status == 401


def test_the_token_never_reaches_the_provider(site):
    assert site.token not in site.client("token").forwarded({"messages": [], "system": f"see {site.url}"}).text


@pytest.mark.parametrize(
    ("request_line", "status", "cause"),
    [
        ("GET /api/v1/sessions?limit=201", 400, "limit"),
        ("GET /api/v1/sessions?offset=99999999999999999999", 400, "offset"),
        ("GET /api/v1/sessions?since=nan", 400, "since"),
        ("GET /api/v1/sessions/%00", 404, "no session"),
        (f"GET /api/v1/sessions/{DEPLOY}/export?format=pdf", 400, "format"),
        (f"GET /api/v1/sessions/{DEPLOY}/payloads/zz", 404, "payload"),
        ("GET /api/v1/records?status=fine", 400, "status"),
        ("GET /api/v1/search?q=%20", 400, "characters"),
        ("DELETE /page/records", 400, "all=true"),
        ("DELETE /page/records?session=&all=true", 400, "session"),
        ("PUT /api/v1/sessions", 405, "method"),
        ("GET /api/v1/nothing", 404, "no such route"),
        ("GET /static/../guard.py", 404, "no such file"),
    ],
)
def test_a_refusal_names_its_cause(site, request_line, status, cause):
    method, path = request_line.split()
    response = fetch(site.url, path, method, site.bearer)
    assert response.status == status
    assert cause in json.loads(response.data)["error"]


@pytest.mark.parametrize("path", [f"records?session={DEPLOY}&", f"sessions/{DEPLOY}/entries?", "search?q=psql&"])
def test_pages_add_up_to_the_whole(site, path):
    items, offset = [], 0
    while offset is not None:
        page = site.call(f"/api/v1/{path}limit=1&offset={offset}")
        items, offset = items + page["items"], page["next_offset"]
    assert len(items) > 1
    assert items == site.call(f"/api/v1/{path}")["items"]


def test_only_reveal_gives_a_value(site):
    record = site.records(f"session={DEPLOY}&source=tool_result&type=API_KEY")[0]["id"]
    assert TOKEN not in str([site.call(f"{root}/{record}") for root in ("/api/v1/records", "/page/comparisons")])
    assert TOKEN in str(site.call(f"/page/comparisons/{record}/reveal", "POST"))


def test_both_sides_of_every_record_mark_whole_values(site):
    seen = set()
    for record in site.records(f"session={DEPLOY}"):
        compared = site.call(f"/page/comparisons/{record['id']}/reveal", "POST")
        plain = Archive(site.workspace, site.store).records.get(record["id"], reveal=True)
        for side in ("before", "after"):
            whole = "".join(each if isinstance(each, str) else each[0] for each in compared[side] or ["null"])
            assert json.loads(whole) == getattr(plain, side)
            marks = [each for field in compared["fields"] for each in field[side] if isinstance(each, list)]
            seen |= {text for text, hit in marks if hit >= 0 and not re.fullmatch(r"MASKED_\w+_[a-z2-7]{12}", text)}
    assert TOKEN in seen
    assert all(text.lstrip("'").startswith(AWKWARD[:5]) and text.rstrip("'").endswith("Zq") for text in seen - {TOKEN})


def test_the_description_is_whole(site):
    description = site.call("/api/v1/openapi.json")
    assert all(path.startswith("/api/v1/") for path in description["paths"])
    assert {method for methods in description["paths"].values() for method in methods} == {"get"}
    referred = set(re.findall(r"#/components/schemas/([^\"]+)", json.dumps(description)))
    assert {"Session", "Record", "Failure"} <= referred <= set(description["components"]["schemas"])


def test_it_can_be_turned_off(tmp_path):
    user = User(tmp_path)
    assert re.search(r"http://127\.0\.0\.1:\d+/\?token=", user.run("run", "true").stderr)
    user.configure("dashboard.enabled = false")
    assert "token=" not in user.run("run", "true").stderr
    with Provider() as provider, Served(user, provider) as served:
        assert served.ready["viewer"] is None


def test_the_gateway_does_not_load_it():
    loaded = "import sys, coatcheck.gateway.hosting, coatcheck.viewer.viewing; sys.exit('fastapi' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", loaded]).returncode == 0


@pytest.mark.parametrize(("command", "sessions"), [(["ui"], 0), (["demo", "--ui"], 1)])
def test_a_command_serves_it_and_starts_the_browser(tmp_path, command, sessions):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    os.mkfifo(opened)
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" > {opened}\n')
    browser.chmod(0o700)
    user = User(tmp_path, {"BROWSER": str(browser)})
    with subprocess.Popen(
        [COATCHECK, *command, "--json"], cwd=user.project, env=user.env, stdout=subprocess.PIPE
    ) as process:
        try:
            url = next(json.loads(line)["viewer"] for line in process.stdout if line.startswith(b'{"viewer"'))
            assert opened.read_text() == url
            listed = fetch(url, "/api/v1/sessions", headers={"authorization": f"Bearer {url.partition('=')[2]}"})
            assert len(json.loads(listed.data)["items"]) == sessions
        finally:
            process.terminate()
    assert process.returncode == 0
