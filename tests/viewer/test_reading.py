"""Reading long sessions, in Chromium."""

import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from coatcheck.history import activity
from coatcheck.model.entries import STOPPED, Entry, Event, ToolCallPart
from coatcheck.store.schema import records
from tests.viewer.site import DEPLOY, called, open_site, press, said

SMALL = {"viewport": {"width": 1100, "height": 600}}
TOP_STEP = """() => {
  const top = document.querySelector(".scrolling").getBoundingClientRect().top + 1;
  const steps = [...document.querySelectorAll(".step")];
  return steps.findLast((step) => step.getBoundingClientRect().top <= top)?.textContent;
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its own, since these tests add many sessions."""
    with open_site(tmp_path_factory.mktemp("reading")) as site:
        site.deploy()
        yield site


def messages(first, last):
    return [said(("assistant", "user")[n % 2], f"message {n:04}") for n in range(first, last + 1)]


def shows(page, text):
    expect(page.locator(".transcript").first.get_by_text(text, exact=True)).to_be_in_viewport()


def test_back_reload_and_the_switch_keep_the_place_and_links_keep_the_view(visit, site):
    began = time.time() - 500
    site.write("kept", messages(1, 350), at=began, adapter="keeper")
    site.write("kid", [said("user", "Look"), *called("ls", {"path": "src"}, "a.py")], at=began + 1, parent_id="kept")
    site.write("kept", messages(351, 500), at=began + 2)
    page = visit("/sessions?agent=keeper", **SMALL)
    shows(page, "message 0500")
    site.write("newer", messages(1, 2), adapter="keeper")
    expect(page.locator(".rows a")).to_have_count(2)
    press(page, "Load older entries")
    shows(page, "message 0401")
    page.click(".agent summary")
    page.click(".agent .call summary")
    page.get_by_text("message 0348").evaluate("node => node.scrollIntoView()")

    def is_kept(view):
        expect(page.locator(f".scrolling > .{view} > .steps > .step")).to_have_count(201)
        expect(page.locator(".agent .output")).to_be_in_viewport()
        page.wait_for_function(f"() => /message 034[78]/.test(({TOP_STEP})())")
        assert "/sessions/kept?agent=keeper" in page.url

    is_kept("chat")
    page.reload()
    is_kept("chat")
    page.get_by_role("link", name="Terminal").click()
    is_kept("terminal")
    expect(page.get_by_role("link", name="Terminal")).to_be_focused()
    page.get_by_role("link", name="Open on its own").click()
    expect(page.locator(".session h2")).to_have_text("Look")
    assert page.url.endswith("/sessions/kid?agent=keeper&view=terminal")
    expect(page.get_by_role("link", name="Parent session")).to_have_attribute(
        "href", "#/sessions/kept?agent=keeper&view=terminal"
    )
    page.go_back()
    is_kept("terminal")
    page.get_by_role("link", name="Overview").click()
    page.go_back()
    is_kept("terminal")

    press(page, "Go to the start")
    shows(page, "message 0001")
    expect(page.get_by_role("button", name="Go to the start")).to_be_focused()
    page.locator(".scrolling").press("End")
    shows(page, "message 0500")


def test_following_outlasts_a_background_tab_and_running_ends_with_its_gateway(visit, site):
    presence = activity.Presence(site.workspace.home)
    presence.add("busy")
    site.write("busy", messages(1, 120))
    page = visit("/sessions/busy", **SMALL)
    shows(page, "message 0120")
    for first, last in ((121, 400), (401, 1500)):
        page.evaluate("Object.defineProperty(document, 'hidden', {value: true, configurable: true})")
        site.write("busy", messages(first, last))
        page.evaluate("delete document.hidden")
        shows(page, f"message {last:04}")
    with site.writing("busy") as writer:
        writer.extend([said("user", "Go on"), called("sleep", {}, "")[0]])
    expect(page.get_by_text("No result yet")).to_be_in_viewport()
    expect(page.get_by_text("Running", exact=True)).to_be_visible()
    presence.close()
    expect(page.get_by_text("Never finished")).to_be_visible()
    expect(page.get_by_text("Running", exact=True)).to_have_count(0)


def test_a_hit_is_marked_and_in_view_also_deep_in_a_payload(visit, site):
    log = "é line\n" * 60_000 + "the \x1b[31mZebra\x1b[0m fell\n" + "line\n" * 500
    answer = "# Report\n\n" + "Some **words** here.\n\n" * 1600 + "A zebra at last.\n\n" + "More.\n\n" * 40
    site.write("new", [said("user", "Read"), *called("cat", {}, log), said("assistant", "Ok")], adapter="pi")
    site.write("old", [said("user", "Tell"), said("assistant", answer)], at=datetime(2021, 3, 4).timestamp())
    page = visit("/sessions?q=zebra", **SMALL)
    expect(page.locator(".rows a")).to_contain_text([f"pi{site.workspace.project.path.name}", "Mar 4, 2021"])
    expect(page.locator("mark.hit")).to_be_in_viewport()
    expect(page.locator(".output")).to_contain_text("the Zebra fell")
    press(page, "Show from the start")
    expect(page.locator(".output .aside")).to_contain_text("256 KiB of")
    page.keyboard.press("j")
    expect(page.locator(".answer mark.hit")).to_be_in_viewport()
    expect(page.locator(".answer strong")).to_have_count(1600)

    steps = page.evaluate("history.length")
    page.get_by_label("From").press_sequentially("01022022", delay=20)
    expect(page.locator(".rows a")).to_have_count(1)
    page.keyboard.press("ArrowUp")
    page.wait_for_url("**from=2023-01-02**")
    assert page.evaluate("history.length") == steps + 1
    page.go_back()
    expect(page.get_by_label("From")).to_have_value("")
    expect(page.locator(".rows a")).to_have_count(2)


def test_each_way_to_end_has_its_own_state(visit, site):
    def call(name, status="pending", **more):
        return Entry("assistant", [ToolCallPart(name, name, status, {})], **more)

    def result(name, error):
        return Entry("tool", [ToolCallPart(name, name, "failed", error=error)])

    refusal = "The user doesn't want to proceed with this tool use."
    entries = [said("user", "Go"), call("a"), result("a", "Exit code 1"), call("b"), result("b", refusal), call("c")]
    site.write("ends", [*entries, call("d"), call("e", "failed", error=STOPPED)], adapter="claude")
    with site.writing("ends") as writer:
        writer.add_event(Event("approval", time.time(), "c", {"status": "denied"}))
        writer.fail_turn(STOPPED)
    page = visit("/sessions/ends")
    expect(page.locator(".call .badge")).to_have_text(["Failed", "Refused", "Refused", "Never finished", "Never ran"])
    expect(page.locator(".step.stopped, .step.error")).to_have_text(["Stopped"])


def test_the_keyboard_reaches_the_transcript_and_keeps_its_focus(visit, site):
    for number in range(30):
        site.write(f"many{number}", messages(1, 2), adapter="many")
    site.write("keys", messages(1, 150), adapter="many")
    page = visit("/sessions?agent=many")
    transcript = page.get_by_role("region", name="Transcript")
    shows(page, "message 0150")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(transcript).to_be_focused()
    page.get_by_role("button", name="Load older entries").press("Enter")
    expect(page.locator(".step")).to_have_count(150)
    expect(page.locator(".transcript")).to_be_focused()
    page.locator(".rows a").first.press("Tab")
    expect(page.get_by_role("button", name="Go to the start")).to_be_focused()
    page.locator(".rows a").nth(1).press("Enter")
    expect(page.locator(".step")).to_have_count(2)
    expect(transcript).to_be_focused()


def test_a_session_links_to_its_records_after_many_newer_ones(visit, site):
    with site.store.writing() as db:
        row = db.execute(records.select().order_by(records.c.number.desc())).first()._asdict()
        del row["number"]
        db.execute(records.insert(), [row | {"id": f"r{n}", "session_id": f"s{n}"} for n in range(201)])
    page = visit(f"/sessions/{DEPLOY}")
    page.get_by_role("link", name="Its records").click()
    expect(page.locator(".record")).to_be_visible()
