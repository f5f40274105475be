import pytest

from coatcheck.detect.shapes.rule import load_rules
from coatcheck.detect.shapes.vendor_hosts import vendor_of_token, vendors_named_in
from coatcheck.model.findings import Secret
from tests.support.secrets import PLAIN, github_token
from tests.support.templates import fill

WITH_HOSTS = [rule for rule in load_rules() if rule.hosts]


def from_env_file(value):
    return Secret(value, "KEY", "API_KEY", "env-file")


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
    aws = vendors_named_in("AWS_SECRET_ACCESS_KEY")[0]
    assert aws.owns("sts.eu-west-1.amazonaws.com")
    assert not aws.owns("ec2-1-2-3-4.eu-west-1.compute.amazonaws.com")
    assert not aws.owns("abc.execute-api.eu-west-1.amazonaws.com")


@pytest.mark.parametrize(
    ("label", "host"),
    [("DD_API_KEY", "api.datadoghq.com"), ("newRelicKey", "api.newrelic.com"), ("MISTRAL_KEY", "api.mistral.ai")],
)
def test_a_label_names_a_vendor_by_whole_words(label, host):
    assert any(vendor.owns(host) for vendor in vendors_named_in(label))
    assert vendors_named_in(f"X{label.upper()}") == []
