import pytest
from fastapi import Request

from services.common import clock
from services.common.auth.rate_limits import RateLimiter, client_address, network_of
from services.common.errors import TooManyError
from services.common.settings import Settings


@pytest.mark.parametrize("count", [1, 3, 7, 1200])
def test_a_rate_gives_its_whole_count_at_once_and_then_refills(monkeypatch, count):
    now = 1_800_000_000.0
    monkeypatch.setattr(clock, "now", lambda: now)
    rate = RateLimiter(count, 60, "calls")
    for _ in range(count):
        rate.spend("ada")
    with pytest.raises(TooManyError, match="Too many calls") as refusal:
        rate.spend("ada")
    rate.spend("bo")
    now += refusal.value.wait
    rate.spend("ada")
    now += 3600
    assert rate.try_spend("ada", count + 1)
    assert not rate.try_spend("ada", count)


@pytest.mark.parametrize(
    ("trusted", "forwarded", "client"),
    [
        ("", ["203.0.113.7"], "10.0.0.1"),
        ("192.168.0.0/16", ["203.0.113.7"], "10.0.0.1"),
        ("10.0.0.0/8", [], "10.0.0.1"),
        ("10.0.0.0/8", ["203.0.113.7"], "203.0.113.7"),
        ("10.0.0.0/8", ["198.51.100.1, 203.0.113.7, 10.0.0.2"], "203.0.113.7"),
        ("10.0.0.1, 10.0.0.2", ["198.51.100.1", "203.0.113.7:4711,10.0.0.2"], "203.0.113.7"),
        ("10.0.0.1", ["::ffff:203.0.113.7"], "203.0.113.7"),
        ("10.0.0.1", ["[2001:db8::1:2]:443"], "2001:db8::/64"),
    ],
)
def test_the_client_is_the_nearest_hop_that_is_not_a_trusted_proxy(trusted, forwarded, client):
    headers = [(b"x-forwarded-for", each.encode()) for each in forwarded]
    request = Request({"type": "http", "client": ("10.0.0.1", 1), "headers": headers})
    assert network_of(client_address(request, Settings(trusted_proxies=trusted))) == client
