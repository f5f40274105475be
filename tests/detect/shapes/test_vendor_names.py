import pytest

from coatcheck.detect.shapes import vendor_names
from tests.detect.shapes.marked import assert_finds_what_is_marked, find_shapes
from tests.support.templates import fill, unmark


@pytest.mark.parametrize(
    "template",
    [
        "datadog = «{hex:32}»",
        "DATADOG_APP_KEY=«{hex:40}»",
        'const myAlgoliaAdminKey: string = "«{hex:32}»";',
        'herokuToken := "«{uuid}»"',
        "<codecovToken>\n    «{uuid}»\n</codecovToken>",
        "okta_token: |\n  «00{url:40}»",
        'System.setProperty("ZENDESK_TOKEN", "«{alnum:40}»")',
        "client = Mixpanel('«{hex:32}»')",
        "My Cloudflare API token is «{url:40}».",
        "the key for shodan: «{alnum:32}»",
        "'jira-api-token' => '«{alnum:24}»',",
        "INFLUXDB_TOKEN=«{url:86}==»",
    ],
)
def test_a_random_value_after_a_vendors_name_is_found(template):
    assert_finds_what_is_marked(template)


@pytest.mark.parametrize(
    "text",
    [
        "datadog_api_key = settings.DATADOG_API_KEY_2",
        "datadog_api_key = load_datadog_api_key_v2()",
        "DATADOG_API_KEY={x:32}",
        "heroku_app_id = {uuid}",
        "algolia_public_key = {hex:32}",
        "uses: snyk/actions@{hex:40}",
        "uses: codecov/codecov-action@{hex:40}",
        "image: datadog:sha256:{hex:64}",
        "    Update datadog\n{hex:40} Fix the build",
        "linear = {hex:32}",
        "GITHUB_SHA={hex:40}",
        "TWILIO_ACCOUNT_SID=AC{hex:32}",
        "vercel_token_file = /run/secrets/{hex:16}",
        "probably_key_count = {hex:32}",
    ],
)
def test_other_values_near_a_vendors_name_are_left_alone(text):
    assert_finds_what_is_marked(text)


def test_every_vendor_is_known():
    for name in vendor_names.KEYWORDS:
        text, spans = unmark(fill(f"{name.upper()}_API_KEY=«{{hex:32}}»"))
        assert [(f.start, f.end) for f in find_shapes(text) if f.rule == "vendor-name" and f.certain] == spans, name


def test_the_name_alone_makes_only_a_guess():
    [finding] = find_shapes(fill("datadog: {hex:32}").encode())
    assert (finding.label, finding.certain) == ("DATADOG_KEY", False)


@pytest.mark.parametrize(
    "template",
    [
        'client = plaid.Client("«{hex:30}»")',
        'vonage = "«{alnum:16}»"',
        "squarespace:\n  key: «{uuid}»",
        "**Squarespace key**: `«{uuid}»`",
        'github = "{hex:40}"',
    ],
)
def test_a_literal_or_a_nested_key_after_the_name(template):
    assert_finds_what_is_marked(template)
