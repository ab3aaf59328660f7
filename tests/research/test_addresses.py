import pytest

from decision_council.inputs.research.addresses import is_public, literal, web_address

PRIVATE = """127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 127.0.0.1. 0 10.1.2.3 172.16.0.1 192.168.1.1
169.254.1.1 100.64.0.1 192.0.0.100 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 fec0::1
ff0e::1 ::ffff:127.0.0.1 ::ffff:a00:1 ::ffff:100.64.0.1 ::127.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1::
2001::1 2001:db8::1"""


@pytest.mark.parametrize("host", PRIVATE.split())
def test_non_global_addresses_in_any_spelling(host):
    assert not is_public(literal(host))


@pytest.mark.parametrize("host", ["11.2.3.4", "172.32.0.1", "2a00::1", "::ffff:11.2.3.4", "64:ff9b::b02:304"])
def test_global_addresses(host):
    assert is_public(literal(host))


def test_a_name_is_no_literal():
    assert literal("127.0.0.1.example.org") is None


@pytest.mark.parametrize(
    "text", ["", "A survey, 2024", "file:///a", "ftp://a.test", "http://", "http://[", "http://a.test:99999"]
)
def test_not_web_addresses(text):
    assert web_address(text) is None


@pytest.mark.parametrize("text", [" https://www.a.test/b#c\n", "<https://www.a.test/b>", "www.a.test/b"])
def test_addresses_as_models_write_them(text):
    assert web_address(text) == "https://www.a.test/b"
