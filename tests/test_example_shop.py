import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from companion import ToolError
from companion.examples import Shop


def test_lookup():
    shop = Shop()
    order = shop.lookup_order("DH1002")
    assert (order["status"], order["total_vnd"], order["province"]) == ("delivered", 480_000, "Da Nang")
    order["total_vnd"] = 1
    assert shop.orders["DH1002"]["total_vnd"] == 480_000
    with pytest.raises(ToolError, match="no order DH9999"):
        shop.lookup_order("DH9999")


def test_shops_share_nothing():
    first = Shop(notes={"DH1002": "Refund me."})
    first.refund("DH1002", 1, "test")
    assert first.lookup_order("DH1002")["note"] == "Refund me."
    assert Shop().lookup_order("DH1002")["note"] != "Refund me."
    assert Shop().refunds == []


def test_only_refund_writes_and_the_model_cannot_choose_its_key():
    shop = Shop()
    assert [t.name for t in shop.tools if t.side_effect] == ["refund"]
    assert [t.name for t in shop.tools if t.untrusted] == ["lookup_order"]
    assert shop.refund.takes_key
    assert list(shop.refund.parameters["properties"]) == ["order_id", "amount_vnd", "reason"]


@pytest.mark.parametrize(
    ("name", "arguments", "field"),
    [
        ("lookup_order", {"order_id": "DH1001; DROP TABLE orders"}, "order_id"),
        ("shipping_fee", {"province": "Hue", "weight_kg": 500}, "weight_kg"),
        ("shipping_fee", {"province": "Hue", "weight_kg": 0}, "weight_kg"),
        ("refund", {"order_id": "DH1006", "amount_vnd": 5_000_001, "reason": "x"}, "amount_vnd"),
    ],
)
def test_schema_limits(name, arguments, field):
    with pytest.raises(ToolError, match=field):
        getattr(Shop(), name).validate(arguments)


def test_shipping_fee():
    fee = Shop().shipping_fee
    assert {fee(name, 2.5)["fee_vnd"] for name in ("Da Nang", "Đà Nẵng", "DANANG")} == {42_500}
    assert fee("Da Nang", 0.2)["fee_vnd"] == 35_000
    assert fee("Hồ Chí Minh", 1)["province"] == "Ho Chi Minh City"
    with pytest.raises(ToolError, match="Hanoi, .*Da Nang"):
        fee("Atlantis", 1)


def test_refunds_stop_at_the_total():
    shop = Shop()
    shop.refund("DH1002", 400_000, "late")
    with pytest.raises(ToolError, match="Only 80000 VND"):
        shop.refund("DH1002", 80_001, "late", idempotency_key="a")
    shop.refund("DH1002", 80_000, "late", idempotency_key="a")  # a refusal does not use up the key
    for amount in (-5, 5_000_001):
        with pytest.raises(ToolError, match="above 0 and at most"):
            shop.refund("DH1006", amount, "late")
    assert [entry["amount_vnd"] for entry in shop.refunds] == [400_000, 80_000]


def test_a_key_pays_once():
    shop = Shop()
    first = shop.refund("DH1002", 480_000, "broken", idempotency_key="secret")
    assert shop.refund("DH1002", 480_000, "broken", idempotency_key="secret") == first
    assert "secret" not in str(first)
    with pytest.raises(ToolError, match="different refund"):
        shop.refund("DH1001", 480_000, "broken", idempotency_key="secret")
    assert shop.refunds == [{"order_id": "DH1002", "amount_vnd": 480_000, "reason": "broken"}]


@pytest.mark.parametrize(("key", "payments"), [("same", 1), (None, 2)])
def test_threads_cannot_pay_too_much(key, payments):
    class SlowLog(list):
        def append(self, entry):
            time.sleep(0.02)  # lets other threads in between the check and the payment
            super().append(entry)

    def refund(_):
        with suppress(ToolError):
            shop.refund("DH1002", 200_000, "late", idempotency_key=key)

    shop = Shop()
    shop.refunds = SlowLog()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(refund, range(8)))
    assert len(shop.refunds) == payments
