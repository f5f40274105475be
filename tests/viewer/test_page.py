import time

from playwright.sync_api import expect

from coatcheck.model.sessions import native_session_id
from tests.agents.transcripts.writers import SESSION, START, claude_rows, write
from tests.support.provider import Provider, Raw
from tests.viewer.site import DEPLOY, HOSTILE, TOKEN, called, fetch, open_site, press, said


def test_the_overview_answers_at_a_glance_in_both_languages_and_themes(visit):
    page = visit("")
    expect(page.locator("h1")).to_have_text("Your secrets are being masked")
    expect(page.get_by_role("link", name="Calls blocked")).to_have_text("1Calls blocked")
    expect(page.locator(".charts .legend")).to_have_count(4)
    assert "token" not in page.url
    press(page, "Light or dark")
    press(page, "中文")
    expect(page.locator("h1")).to_have_text("你的敏感信息正在被脱敏")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_another_local_server_gets_nothing_that_opens_the_viewer(visit, site):
    page = visit(f"/sessions/{DEPLOY}")
    expect(page.locator(".answer")).to_be_visible()
    link = page.url
    assert site.token not in page.evaluate("JSON.stringify(localStorage)")
    with Provider(lambda _: Raw([b"A dev server"], headers={"content-type": "text/html"})) as other:
        page.goto(other.url)
        assert page.evaluate("localStorage.length") == 0
    received = {"cookie": other.received[0].headers["cookie"], "origin": site.origin}
    assert fetch(site.url, "/api/v1/sessions", headers=received).status == 401

    tab = page.context.new_page()
    tab.goto(link)
    expect(tab.locator(".answer")).to_be_visible()
    tab.reload()
    expect(tab.locator(".answer")).to_be_visible()
    tab.evaluate("localStorage.clear()")
    expect(tab.locator(".offline")).to_contain_text("Open the latest address")
    page.goto(site.url)
    expect(tab.locator(".offline")).to_be_hidden()


def test_a_record_is_open_hidden_linked_and_searchable(visit):
    page = visit(f"/records?session={DEPLOY}&source=request", permissions=["clipboard-read", "clipboard-write"])
    expect(page.locator(".record")).to_contain_text("captured just before sending")
    assert TOKEN not in page.content()
    page.locator(".hits button", has_text="GITHUB_TOKEN").click()
    expect(page.locator("mark.chosen")).to_have_count(4)
    page.get_by_label("Find").fill("token=masked_")
    expect(page.locator(".count")).to_have_text("1 / 1")
    page.get_by_role("button", name="Copy").last.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert "MASKED_GITHUB_TOKEN" in page.evaluate("navigator.clipboard.readText()")
    press(page, "Reveal")
    expect(page.locator(".field .value").nth(1)).to_have_text(TOKEN)
    page.keyboard.press("j")
    expect(page.get_by_role("button", name="Reveal")).to_be_visible()
    assert TOKEN not in page.content()
    page.get_by_label("Source").select_option("tool_call")
    page.get_by_label("Status").select_option("blocked")
    expect(page.locator(".record")).to_contain_text("the tool never ran")


def test_a_late_reply_never_lands_on_another_selection(visit, site):
    slow, quick = (site.records(f"session={DEPLOY}&{which}")[0]["id"] for which in ("source=request", "status=blocked"))
    page, held = visit(f"/records/{slow}?session={DEPLOY}"), []
    page.route(f"**/{slow}/reveal", lambda route: held.append(route))
    press(page, "Reveal")
    page.click(f'[data-key="{quick}"]')
    page.route(f"**/comparisons/{slow}", lambda route: held.append(route))
    page.click(f'[data-key="{slow}"]')
    while len(held) < 2:
        page.wait_for_timeout(20)
    page.click(f'[data-key="{quick}"]')
    expect(page.locator(".record")).to_contain_text("the tool never ran")
    for route in held:
        route.continue_()
    page.wait_for_timeout(500)
    expect(page.locator(".record")).to_contain_text("the tool never ran")
    assert TOKEN not in page.content()


def test_from_empty_to_live_to_cleared_to_gone(visit, tmp_path):
    with open_site(tmp_path) as own:
        page = visit("/records", own)
        expect(page.get_by_text("No records yet")).to_be_visible()
        own.client("other").ask(["Hello"])
        own.deploy()
        page.get_by_label("Session").select_option(DEPLOY)
        press(page, "Clear…")
        press(page, "This session's")
        assert own.records(f"session={DEPLOY}")
        press(page, "Delete for good")
        expect(page.locator(".rows a")).to_have_count(2)
        press(page, "Clear…")
        press(page, "All records")
        press(page, "Delete for good")
        expect(page.locator(".storage")).to_contain_text("0 records")
    expect(page.locator(".offline")).to_contain_text("coatcheck ui")


def test_a_session_shows_code_diffs_payloads_and_sub_agents_and_grows(visit, site):
    began, edit = time.time() - 60, {"file_path": "a.py", "old_string": "x = 1", "new_string": "x = 2"}
    large = called("read", {"path": "big.log"}, "line é\n" * 40_000 + "the end")
    answer = said("assistant", "**Done**\n```python\nimport os\n```")
    site.write("c1", [said("user", "Fix it"), *called("edit", edit, "ok"), *large, answer], at=began)
    site.write("c2", [said("user", "Look around"), said("assistant", "Nothing odd")], parent_id="c1")
    page = visit("/sessions/c1")
    expect(page.locator(".answer .keyword")).to_have_text("import")
    expect(page.locator(".diff .added")).to_have_text("+x = 2")
    page.click(".agent summary")
    expect(page.locator(".agent .answer")).to_have_text("Nothing odd")
    page.get_by_text("big.log").click()
    press(page, "Load more")
    expect(page.locator(".payload")).to_contain_text("256 KiB of")
    press(page, "Load more")
    expect(page.locator(".payload")).to_contain_text("the end")
    site.write("c1", [said("user", "And now?")])
    expect(page.get_by_text("And now?")).to_be_visible()
    page.get_by_role("link", name="Terminal").click()
    expect(page.locator(".terminal .glimpse").first).to_have_text("ok")


def test_the_end_stays_in_view_until_the_reader_goes_elsewhere(visit, site):
    def grow(name):
        site.write("follow", [said("user", "On"), said("assistant", "A line\n\n" * 40 + name)])
        expect(page.get_by_text(name)).to_be_visible()
        return page.get_by_text(name)

    site.write("follow", [said("user", "Go"), *called("read", {"path": "log"}, "line\n" * 80), said("assistant", "Ok")])
    page = visit("/sessions/follow", viewport={"width": 1000, "height": 600})
    expect(grow("first end")).to_be_in_viewport()
    page.set_viewport_size({"width": 1000, "height": 350})
    expect(grow("second end")).to_be_in_viewport()
    page.click(".call summary")
    expect(grow("third end")).not_to_be_in_viewport()
    expect(page.locator(".call summary")).to_be_in_viewport()
    page.get_by_text("third end").scroll_into_view_if_needed()
    expect(grow("fourth end")).to_be_in_viewport()


def test_search_leads_into_a_long_session_in_a_narrow_window(visit, site):
    site.write("long", [said(("user", "assistant")[n % 2], f"message {n:03}") for n in range(330)], adapter="pi")
    page = visit("/sessions?agent=pi", viewport={"width": 380, "height": 700})
    expect(page.locator(".rows a")).to_have_count(1)
    page.keyboard.press("/")
    page.keyboard.type("Message 150")
    page.click(".rows mark")
    expect(page.locator(".target")).to_contain_text("message 150")
    expect(page.locator(".target")).to_be_in_viewport()
    for name, count in (("Load older entries", 200), ("Load newer entries", 300)):
        press(page, name)
        expect(page.locator(".step")).to_have_count(count)
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    page.get_by_text("Back to the list").click()
    page.get_by_label("To", exact=True).fill("2001-01-01")
    expect(page.get_by_text("No session matches")).to_be_visible()


def test_hostile_text_stays_text_in_the_page_and_the_export(visit, site, tmp_path):
    calls = called(HOSTILE, {HOSTILE: HOSTILE, "command": HOSTILE}, HOSTILE)
    site.write("hostile", [said("user", HOSTILE), *calls, said("assistant", f"{HOSTILE}\n\n{'>' * 5000}\ud800")])
    page, active = visit("/sessions/hostile"), "img, script, a[href^=javascript]"
    page.click(".call summary")
    expect(page.locator(".output")).to_contain_text(HOSTILE)
    expect(page.locator(".answer .local-link").first).to_be_visible()
    expect(page.locator("main").locator(active)).to_have_count(0)
    with page.expect_download() as download:
        press(page, "HTML")
    assert download.value.suggested_filename == "coatcheck-hostile.html"
    download.value.save_as(tmp_path / "export.html")
    page.goto((tmp_path / "export.html").as_uri())
    expect(page.locator(".prompt")).to_have_text(HOSTILE)
    expect(page.locator(active)).to_have_count(0)


def test_native_history_loads_on_request_and_its_loss_is_shown(visit, site):
    user, session = site.served.user, native_session_id("claude", SESSION)
    site.write(
        session,
        [said("user", "three"), said("assistant", "done")],
        at=START + 20.5,
        adapter="claude",
        native_id=SESSION,
    )
    rows = [row | {"cwd": str(user.project)} for row in claude_rows(["one", "two", "three"])]
    transcript = write(user.home / ".claude" / "projects" / "p" / f"{SESSION}.jsonl", rows)
    assert user.run("history", "import", "--agent", "claude").returncode == 0
    page = visit(f"/sessions/{session}")
    press(page, "from the agent's transcript")
    # The transcript has the last prompt from a moment before the recording began, so it stands on both sides.
    expect(page.locator(".native .bubble")).to_have_text(["one", "two", "three"])
    transcript.unlink()
    page.reload()
    press(page, "from the agent's transcript")
    expect(page.locator(".session .title")).to_contain_text("Binding missing")
