from dataclasses import replace

from playwright.sync_api import expect

from coatcheck.model.entries import Entry, TextPart
from tests.viewer.site import open_site


def test_sessions_are_filtered_by_user_and_by_machine(visit, tmp_path):
    with open_site(tmp_path) as site:
        for user, machine in (("ada", "laptop"), ("bob", "laptop"), ("bob", "ci")):
            site.store.owner = replace(site.store.owner, user=user, machine=machine)
            site.write(f"{user}-{machine}", [Entry("user", [TextPart(f"Work of {user} on {machine}")])])
        assert [each["id"] for each in site.call("/api/v1/sessions?user=bob&machine=ci")["items"]] == ["bob-ci"]
        assert [each["session_id"] for each in site.call("/api/v1/search?q=work&user=ada")["items"]] == ["ada-laptop"]
        page = visit("/sessions", site)
        page.get_by_label("User", exact=True).select_option("bob")
        expect(page.locator(".list").get_by_text("Work of")).to_have_count(2, timeout=15_000)
        page.get_by_label("Machine", exact=True).select_option("ci")
        expect(page.locator(".list").get_by_text("Work of")).to_have_text(["Work of bob on ci"], timeout=15_000)
