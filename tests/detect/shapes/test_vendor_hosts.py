import pytest

from coatcheck.detect.shapes.rule import load_rules
from coatcheck.detect.shapes.vendor_hosts import vendor_of_token
from coatcheck.model.findings import Secret
from tests.support.secrets import PLAIN, github_token, random_text
from tests.support.templates import fill

WITH_HOSTS = [rule for rule in load_rules() if rule.hosts]


def from_env_file(value, label="KEY"):
    return Secret(value, label, "API_KEY", "env-file")


def test_a_token_from_a_file_is_its_own_vendors_and_no_others():
    bare = [(rule, example) for rule in WITH_HOSTS for example in rule.examples if "«" not in example]
    vendors = [(rule, vendor_of_token(from_env_file(fill(example)))) for rule, example in bare]
    assert [rule.id for rule, vendor in vendors if not (vendor and vendor.owns(rule.hosts[0]))] == []
    assert len({rule.hosts[0] for rule, _ in vendors}) >= 60


def test_a_password_has_no_vendor():
    assert vendor_of_token(from_env_file(PLAIN)) is None


@pytest.mark.parametrize(
    ("host", "owned"),
    [("github.com", True), ("api.github.com", True), ("notgithub.com", False), ("github.com.example.net", False)],
)
def test_hosts_match_by_whole_labels(host, owned):
    assert vendor_of_token(from_env_file(github_token("hosts"))).owns(host) is owned


def test_a_rented_server_is_not_the_vendors():
    aws = vendor_of_token(from_env_file(random_text("aws", 40), "AWS_SECRET_ACCESS_KEY"))
    assert aws.owns("sts.eu-west-1.amazonaws.com")
    assert not aws.owns("ec2-1-2-3-4.eu-west-1.compute.amazonaws.com")
    assert not aws.owns("abc.execute-api.eu-west-1.amazonaws.com")


@pytest.mark.parametrize(
    ("label", "host"),
    [("DD_API_KEY", "api.datadoghq.com"), ("newRelicKey", "api.newrelic.com"), ("MISTRAL_KEY", "api.mistral.ai")],
)
def test_a_token_without_a_shape_is_known_by_its_label(label, host):
    assert vendor_of_token(from_env_file(random_text("bare", 32), label)).owns(host)
    assert vendor_of_token(from_env_file(random_text("bare", 32), f"X{label.upper()}")) is None


@pytest.mark.parametrize(
    "label", ["HEROKU_DB_PASSWORD", "GITHUB_WEBHOOK_SECRET", "AZURE_OPENAI_KEY", "OPENAI_API_KEY", "DO_NOT_SHARE_KEY"]
)
def test_a_vendors_name_in_a_label_does_not_make_a_secret_its_token(label):
    assert vendor_of_token(from_env_file(random_text("bare", 32), label)) is None


@pytest.mark.parametrize(
    ("label", "owned"),
    [("STRIPE_KEY", "stripe.com"), ("KEY", "stripe.com"), ("CLERK_SECRET_KEY", "clerk.com"), ("WORKOS", "workos.com")],
)
def test_a_shape_that_vendors_share_belongs_to_one_of_them(label, owned):
    vendor = vendor_of_token(from_env_file("sk_" + "live_" + random_text("shared", 32), label))
    assert [host for host in ("stripe.com", "clerk.com", "workos.com", "paystack.co") if vendor.owns(host)] == [owned]
