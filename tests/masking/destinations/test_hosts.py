import pytest

from coatcheck.masking.destinations.hosts import UNTOLD, hosts_in, hosts_of, is_local
from coatcheck.masking.destinations.permits import covers, host_pattern
from coatcheck.model.destinations import Destination, Permit


@pytest.mark.parametrize(
    ("address", "hosts"),
    [
        ("HTTPS://API.Example.net.:8443/v1?x=a.org", ["api.example.net"]),
        ("https://localhost@example.net/", ["example.net"]),
        ("https://api.stripe.com:x@example.net", ["example.net"]),
        ("https://example.net#@localhost", ["example.net"]),
        ("https://example.net\\@localhost", [UNTOLD]),
        ("https://{a,b}.example.net", [UNTOLD]),
        ("deploy@example.net:22", ["example.net"]),
        ("http://[::ffff:8.8.8.8]:80/", ["8.8.8.8"]),
        ("http://134744072/", ["8.8.8.8"]),
        ("http://0x7f.1/", ["127.0.0.1"]),
        ("::1", ["::1"]),
        ("mongodb://u:p@a.example.net:1,b.example.net:2/db", ["a.example.net", "b.example.net"]),
        ("jdbc:sqlserver://db.example.net;user=a", ["db.example.net"]),
        ("postgresql:///app?host=example.net", ["example.net"]),
        ("postgresql:///app?host=/run/postgresql", []),
        ("sqlite:///app.db", []),
    ],
)
def test_an_address_is_parsed(address, hosts):
    assert hosts_of(address) == hosts


def test_only_what_cannot_be_on_the_internet_is_local():
    local = "localhost db 127.0.0.1 0.0.0.0 10.1.2.3 172.20.0.1 ::1 fd00::1 api.internal a.svc.cluster.local shop.test"
    public = "8.8.8.8 203.0.113.7 172.32.0.1 2001:db8::1 localhost.example.net 10.0.0.1.nip.io internal.example.net"
    assert [host for host in local.split() if not is_local(host)] == []
    assert [host for host in [*public.split(), UNTOLD] if is_local(host)] == []


def test_hosts_are_found_in_prose():
    text = (
        "See (https://a.example.net/?next=b.org), then deploy@C.example.net. 服务器是https://d.example.net。Or 8.8.4.4!"
    )
    assert hosts_in(text) == {"a.example.net", "c.example.net", "d.example.net", "8.8.4.4"}


@pytest.mark.parametrize(
    ("permit", "destination", "covered"),
    [
        (Permit("host", host_pattern("https://CI.example.net:8/x")), Destination("host", "ci.example.net"), True),
        (Permit("host", "example.net"), Destination("host", "ci.example.net"), False),
        (Permit("host", "*.example.net"), Destination("host", "a.b.example.net"), True),
        (Permit("host", "*.example.net"), Destination("host", "a.example.net.org"), False),
        (Permit("file", "deploy/*.env"), Destination("file", "deploy/a.env"), True),
        (Permit("file", "app/[id]/a.ts"), Destination("file", "app/[id]/a.ts"), True),
        (Permit("file", "*.md"), Destination("file", "~/notes.md"), False),
        (Permit("file", "~/*.md"), Destination("file", "~/notes.md"), True),
        (Permit("file", "*"), Destination("host", "example.net"), False),
        (Permit("tool", "git commit"), Destination("published", "git commit"), True),
        (Permit("tool", "git commit"), Destination("host", "example.net"), False),
        (Permit("tool", "BA*"), Destination("host", "example.net"), True),
    ],
)
def test_what_a_permit_covers(permit, destination, covered):
    assert covers(permit, destination, "bash") is covered
