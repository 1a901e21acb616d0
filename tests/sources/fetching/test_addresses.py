"""The rules alone: nothing here resolves a name or opens a connection."""

from ipaddress import IPv6Address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue.sources.fetching.addresses import is_listed, is_public
from segue.sources.fetching.pacing import retry_after_s

NOT_PUBLIC = (
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 "
    "192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4 "
    "::/96 64:ff9b:1::/48 100::/64 2001::/32 2001:db8::/32 2002::/16 fc00::/7 fe80::/10 fec0::/10 ff00::/8"
)


@pytest.mark.parametrize("block", NOT_PUBLIC.split())
def test_reserved_blocks_are_not_public(block):
    network = ip_network(block)
    for position in (0, 1, network.num_addresses // 2, -2, -1):
        assert not is_public(str(network[position]))


@pytest.mark.parametrize(
    "address", ["1.1.1.1", "172.32.0.1", "100.128.0.1", "2a00:1450::1", "::ffff:1.1.1.1"]
)
def test_public_addresses(address):
    assert is_public(address)


@given(st.ip_addresses(v=4), st.sampled_from(["::ffff:0:0", "64:ff9b::"]))
def test_an_address_wrapped_in_ipv6_is_judged_as_itself(address, prefix):
    assert is_public(str(IPv6Address(prefix) + int(address))) == is_public(str(address))


@pytest.mark.parametrize(
    ("host", "port", "listed"),
    [
        ("nas.lan", 80, True),
        ("NAS.lan", 8443, True),
        ("other.nas.lan", 80, False),
        ("nas.lan.example", 80, False),
        ("10.0.0.5", 9000, True),
        ("10.0.0.5", 9001, False),
        ("fd00::5", 80, True),
        ("fd00::5", 81, False),
    ],
)
def test_the_operators_list(host, port, listed):
    assert is_listed(host, port, ["nas.lan", "10.0.0.5:9000", "[fd00::5]:80"]) == listed


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("Thu, 01 Jan 1970 00:20:00 GMT", 200),
        ("Thu, 01 Jan 1970 00:00:01 GMT", 0),
        *[(nonsense, None) for nonsense in ("", "soon", "-3", "nan")],
    ],
)
def test_retry_after(header, seconds):
    assert retry_after_s(header, now=1000) == seconds
