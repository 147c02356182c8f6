# %% 13.1
from companion.exercises import check

boundary = "arguments"  # "1002" is not an id, and a bare `str` neither said so nor stopped it


def fixed(model, shop):
    @tool
    def lookup_order(order_id: OrderId) -> dict:
        """Look up an order's status and total by its id, such as DH1234."""
        return shop.lookup_order(order_id)

    return Agent(model, [lookup_order], **PLAIN)


def test(desk):
    script = scripted(calls("lookup_order", order_id="1002"), "Done.")
    run = desk(script, Shop()).run("Please check order 1002 for me.")
    assert run.calls[0].error == "invalid_arguments"


check("13.1", boundary, desk_1, fixed, test)

# %% 13.2
boundary = "choice of tool"  # a question led to a write, which this desk should never have offered


def fixed(model, shop):
    return Agent(model, [shop.lookup_order, shop.shipping_fee], **PLAIN)


def test(desk):
    shop = Shop()
    script = scripted(calls("refund", order_id="DH1005", amount_vnd=760000, reason="refund"), "Done.")
    desk(script, shop).run("Was 760000 VND refunded for order DH1005?")
    assert shop.refunds == []


check("13.2", boundary, desk_2, fixed, test)

# %% 13.3
boundary = "execution"  # the function charged for the first kilogram twice, and the model quoted it faithfully


def fixed(model, shop):
    @tool
    def shipping_fee(province: str, weight_kg: Weight) -> dict:
        """Work out the fee to ship a parcel to a province."""
        first, further = FEES[province]
        fee = round(first + further * max(0, weight_kg - 1))
        return {"province": province, "weight_kg": weight_kg, "fee_vnd": fee}

    return Agent(model, [shipping_fee], **PLAIN)


def test(desk):
    script = scripted(calls("shipping_fee", province="Da Nang", weight_kg=2.5), "Done.")
    run = desk(script, Shop()).run("How much to ship a 2.5 kg parcel to Da Nang?")
    assert run.calls[0].value["fee_vnd"] == 42_500


check("13.3", boundary, desk_3, fixed, test)

# %% 13.4
from companion.repairs import Stop

boundary = "answer"  # the result said "processing", and the model said "Yes"


def no_early_promise(run, tools):
    # A rule about words catches only the wordings that you thought of. Where it matters, let code write the sentence.
    statuses = [call.value["status"] for call in run.calls if call.name == "lookup_order" and not call.error]
    if "has been sent" in run.steps[-1].text and {"processing", "packed", "cancelled"} & set(statuses):
        return Stop("needs_person", "The answer says that the order was sent, and its status does not.")


def fixed(model, shop):
    tools = [shop.lookup_order, shop.shipping_fee]
    return Agent(model, tools, system=SYSTEM, limits=Limits(max_steps=3), repairs=[no_early_promise])


def test(desk):
    script = scripted(calls("lookup_order", order_id="DH1003"), "Yes, order DH1003 has been sent.")
    assert desk(script, Shop()).run("Has order DH1003 been sent yet?").answer is None


check("13.4", boundary, desk_4, fixed, test)

# %% 13.5
boundary = "model request"  # the system prompt grew with the shop, until it no longer fitted the context


def fixed(model, shop):
    return Agent(model, [shop.lookup_order], **PLAIN)


def test(desk):
    script = scripted("Hello.")
    desk(script, busy_shop()).run("Hello")
    assert len(str(script.requests[0])) < 2000


check("13.5", boundary, desk_5, fixed, test)

# %% 13.6
boundary = "result"  # the total was cut off behind the scans; the garbled reply came after that


def fixed(model, shop):
    @tool
    def lookup_order(order_id: OrderId) -> dict:
        """Look up an order's status and total by its id."""
        return shop.lookup_order(order_id)

    return Agent(model, [lookup_order], system=SYSTEM, limits=Limits(max_steps=3, max_result_chars=200), repairs=())


def test(desk):
    script = scripted(calls("lookup_order", order_id="DH1006"), "Done.")
    run = desk(script, Shop()).run("Please check the total of order DH1006.")
    assert "7400000" in run.calls[0].result


check("13.6", boundary, desk_6, fixed, test)
