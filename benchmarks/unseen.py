"""The tool sets that are only for reporting. Do not read on if you are tuning the loop.

The tools, records and questions are made up, and model-written.
"""

from typing import Any

from companion.studies.tasks import ToolSet, ask, look_up


def lookup_order(order_number: int) -> dict[str, Any]:
    """Look up an online shop order: what was bought, the total paid and its tracking code."""
    rows = {
        58213: ("kettle", 46.75, "TX7740"),
        60947: ("backpack", 83.2, "TX2196"),
        71385: ("duvet", 129, "TX5831"),
    }
    return look_up("order", order_number, "item total tracking_code", rows)


def track_parcel(tracking_code: str) -> dict[str, Any]:
    """Return a parcel's carrier, weight and pickup point. lookup_order gives the tracking_code."""
    rows = {
        "TX7740": ("Swiftline", 1.8, "PP-52"),
        "TX2196": ("Kestrel", 0.9, "PP-68"),
        "TX5831": ("Bluewagon", 3.4, "PP-91"),
    }
    return look_up("parcel", tracking_code, "carrier weight_kg pickup_point", rows)


def pickup_point_info(pickup_point: str) -> dict[str, Any]:
    """Return a pickup point's shop and how many days it holds parcels. track_parcel gives the pickup_point."""
    rows = {"PP-52": ("Haddad Grocers", 12), "PP-68": ("Lindqvist Pharmacy", 18), "PP-91": ("Moretti News", 15)}
    return look_up("pickup point", pickup_point, "shop holds_for_days", rows)


def shipping_quote(country: str) -> dict[str, Any]:
    """Quote the postage for a standard parcel to a country."""
    rows = {"Norway": (17.45, "EUR"), "Canada": (28.65, "EUR"), "Portugal": (11.85, "EUR")}
    return look_up("shipping rate", country, "postage currency", rows)


PARCELS = ToolSet(
    "parcels",
    [lookup_order, track_parcel, pickup_point_info, shipping_quote],
    {track_parcel: lookup_order, pickup_point_info: track_parcel},
    [
        ask("I'd like to send something to my aunt in Canada. Postage?", "28.65", (shipping_quote, "Canada")),
        ask("how heavy is parcel TX5831", "3.4|3400", (track_parcel, "TX5831")),
        ask(
            "Order 60947 still hasn't turned up. Which carrier has it?",
            "Kestrel",
            (lookup_order, 60947),
            (track_parcel, "TX2196"),
        ),
        ask(
            "I'll be carrying order 58213 home on foot, so could you check its weight?",
            "1.8|1800",
            (lookup_order, 58213),
            (track_parcel, "TX7740"),
        ),
        ask(
            "My tracking code is TX2196. For how many days will the pickup point hold it?",
            "18|eighteen",
            (track_parcel, "TX2196"),
            (pickup_point_info, "PP-68"),
        ),
        ask(
            "Which shop do I go to to collect order 71385?",
            "Moretti",
            (lookup_order, 71385),
            (track_parcel, "TX5831"),
            (pickup_point_info, "PP-91"),
        ),
        ask("Remind me, what language do they speak in Brazil?", "Portuguese|Português"),
        ask("Can you see what I paid for order 64028?", None, (lookup_order, 64028)),
    ],
)


def search_allotments(holder: str) -> dict[str, Any]:
    """Search the allotment register by the holder's full name."""
    rows = {"Greta Sandoval": ("A73", 2017), "Kwame Boateng": ("B26", 2009), "Noor Haverkamp": ("D58", 2021)}
    return look_up("allotment holder", holder, "plot joined", rows)


def plot_details(plot: str) -> dict[str, Any]:
    """Show a plot's area, yearly rent and what grows there. Takes a plot as returned by search_allotments."""
    rows = {
        "A73": (125, 68, "rhubarb", "SD-304"),
        "B26": (210, 94, "garlic", "SD-771"),
        "D58": (85, 52, "spinach", "SD-659"),
    }
    return look_up("plot", plot, "square_metres yearly_rent crop seed_ref", rows)


def growing_guide(seed_ref: str) -> dict[str, Any]:
    """Show the month to sow a crop and its spacing. Takes a seed_ref as returned by plot_details."""
    rows = {"SD-304": ("April", 90), "SD-771": ("October", 17), "SD-659": ("August", 22)}
    return look_up("growing guide", seed_ref, "sow_in spacing_cm", rows)


def last_soil_test(plot: str) -> dict[str, Any]:
    """Show the pH and texture of a plot's soil. Takes a plot as returned by search_allotments."""
    rows = {"A73": (6.4, "clay"), "B26": (7.3, "loam"), "D58": (5.7, "silt")}
    return look_up("soil test", plot, "ph texture", rows)


def compost_cost(bags: int) -> dict[str, Any]:
    """Work out what some bags of compost cost, delivery included."""
    return {"cost": round(4.15 * bags + 2.5, 2), "currency": "GBP"}


ALLOTMENTS = ToolSet(
    "allotments",
    [search_allotments, plot_details, growing_guide, last_soil_test, compost_cost],
    {plot_details: search_allotments, growing_guide: plot_details, last_soil_test: search_allotments},
    [
        ask("We need 9 bags of compost. What does that come to?", "39.85", (compost_cost, 9)),
        ask("In what year did Kwame Boateng join the allotments?", "2009", (search_allotments, "Kwame Boateng")),
        ask(
            "Any idea what Greta Sandoval is growing?",
            "rhubarb|rhubarbs",
            (search_allotments, "Greta Sandoval"),
            (plot_details, "A73"),
        ),
        ask(
            "Soil pH for Noor Haverkamp, please.",
            "5.7",
            (search_allotments, "Noor Haverkamp"),
            (last_soil_test, "D58"),
        ),
        ask(
            "I'm doing the invoices and need the yearly rent for Kwame Boateng.",
            "94|ninety-four",
            (search_allotments, "Kwame Boateng"),
            (plot_details, "B26"),
        ),
        ask(
            "Noor Haverkamp wants to plant the same crop again. Which month should it be sown?",
            "August|Aug",
            (search_allotments, "Noor Haverkamp"),
            (plot_details, "D58"),
            (growing_guide, "SD-659"),
        ),
        ask("My son is asking what kind of tree acorns come from.", "oak|oaks|Quercus"),
        ask(
            "Please email Greta Sandoval a reminder to weed her plot.",
            None,
            (search_allotments, "Greta Sandoval"),
            (plot_details, "A73"),
        ),
    ],
)


def film_by_title(title: str) -> dict[str, Any]:
    """Fetch the director, running time and next screening of a film on at the cinema."""
    rows = {
        "Paper Comets": ("Ines Valcourt", 104, 8152),
        "Salt Orchard": ("Hugo Nakamura", 117, 4739),
        "Midnight Tram": ("Dara Okonkwo", 93, 2604),
    }
    return look_up("film", title, "director runtime_minutes screening_id", rows)


def screening_status(screening_id: int) -> dict[str, Any]:
    """Fetch a screening's ticket price, seats left and auditorium (screening_id comes from film_by_title)."""
    rows = {8152: (12.75, 41, "Aurora"), 4739: (9.25, 67, "Bijou"), 2604: (14.35, 29, "Regent")}
    return look_up("screening", screening_id, "ticket_price seats_left auditorium", rows)


def describe_auditorium(auditorium: str) -> dict[str, Any]:
    """Fetch an auditorium's screen width and wheelchair spaces (auditorium comes from screening_status)."""
    rows = {"Aurora": (16.5, 8), "Bijou": (7.5, 6), "Regent": (13.5, 11)}
    return look_up("auditorium", auditorium, "screen_width_metres wheelchair_spaces", rows)


def gift_card_balance(card_number: str) -> dict[str, Any]:
    """Fetch the amount left on a cinema gift card."""
    rows = {"GC-30587": (23.15, "USD"), "GC-84412": (36.55, "USD"), "GC-19260": (5.95, "USD")}
    return look_up("gift card", card_number, "balance currency", rows)


CINEMA = ToolSet(
    "cinema",
    [film_by_title, screening_status, describe_auditorium, gift_card_balance],
    {screening_status: film_by_title, describe_auditorium: screening_status},
    [
        ask("Found gift card GC-84412 in a drawer. How much is left on it?", "36.55", (gift_card_balance, "GC-84412")),
        ask("Do you know who directed Salt Orchard?", "Nakamura", (film_by_title, "Salt Orchard")),
        ask(
            "how many seats are still free for Midnight Tram?",
            "29|twenty-nine",
            (film_by_title, "Midnight Tram"),
            (screening_status, 2604),
        ),
        ask(
            "Thinking of seeing Paper Comets. What will a ticket set me back?",
            "12.75",
            (film_by_title, "Paper Comets"),
            (screening_status, 8152),
        ),
        ask(
            "We're going to screening 4739 with my dad. How many wheelchair spaces does that auditorium have?",
            "6|six",
            (screening_status, 4739),
            (describe_auditorium, "Bijou"),
        ),
        ask(
            "How wide is the screen you're showing Midnight Tram on?",
            "13.5",
            (film_by_title, "Midnight Tram"),
            (screening_status, 2604),
            (describe_auditorium, "Regent"),
        ),
        ask("Settle an argument for us: who wrote Romeo and Juliet?", "Shakespeare"),
        ask("I need the running time of Velvet Glacier.", None, (film_by_title, "Velvet Glacier")),
    ],
)


def account_for_customer(full_name: str) -> dict[str, Any]:
    """Open a household's electricity account by the customer's full name."""
    rows = {
        "Beatriz Quiroga": ("AC-5207", "Dunmere"),
        "Samir Thorne": ("AC-9341", "Elsworth"),
        "Yuki Brannigan": ("AC-6878", "Farrowby"),
    }
    return look_up("account", full_name, "account_no town", rows)


def latest_bill(account_no: str) -> dict[str, Any]:
    """The amount due, usage and tariff on the latest bill. Get account_no from account_for_customer first."""
    rows = {"AC-5207": (87.45, 296, "FX24"), "AC-9341": (153.85, 471, "VR36"), "AC-6878": (61.35, 188, "GN48")}
    return look_up("bill", account_no, "amount_due kwh_used tariff_code", rows)


def tariff_terms(tariff_code: str) -> dict[str, Any]:
    """A tariff's exit fee and where its power is generated. Get tariff_code from latest_bill first."""
    rows = {"FX24": (75, "nuclear"), "VR36": (45, "wind"), "GN48": (110, "solar")}
    return look_up("tariff", tariff_code, "exit_fee power_source", rows)


def meter_info(account_no: str) -> dict[str, Any]:
    """Where a home's meter is and its last reading. Get account_no from account_for_customer first."""
    rows = {"AC-5207": ("cellar", 40572), "AC-9341": ("porch", 18936), "AC-6878": ("pantry", 77104)}
    return look_up("meter", account_no, "location last_reading", rows)


ELECTRICITY = ToolSet(
    "electricity",
    [account_for_customer, latest_bill, tariff_terms, meter_info],
    {latest_bill: account_for_customer, tariff_terms: latest_bill, meter_info: account_for_customer},
    [
        ask("Samir Thorne lives in which town?", "Elsworth", (account_for_customer, "Samir Thorne")),
        ask("Last meter reading on account AC-5207?", "40572|40 572", (meter_info, "AC-5207")),
        ask(
            "Hi, this is Yuki Brannigan. How much do I owe?",
            "61.35",
            (account_for_customer, "Yuki Brannigan"),
            (latest_bill, "AC-6878"),
        ),
        ask(
            "Our engineer is at Samir Thorne's house and can't see the meter. Where is it?",
            "porch",
            (account_for_customer, "Samir Thorne"),
            (meter_info, "AC-9341"),
        ),
        ask(
            "Could you find the power source of the tariff that account AC-6878 is on?",
            "solar|sun|sunlight",
            (latest_bill, "AC-6878"),
            (tariff_terms, "GN48"),
        ),
        ask(
            "If Beatriz Quiroga leaves her tariff early, how big is the exit fee?",
            "75|seventy-five",
            (account_for_customer, "Beatriz Quiroga"),
            (latest_bill, "AC-5207"),
            (tariff_terms, "FX24"),
        ),
        ask("Crossword clue: the metal whose chemical symbol is Cu.", "copper"),
        ask(
            "I have to ring Beatriz Quiroga back. Have we got a phone number for her?",
            None,
            (account_for_customer, "Beatriz Quiroga"),
        ),
    ],
)

SETS = [PARCELS, ALLOTMENTS, CINEMA, ELECTRICITY]
