"""The tool sets that the loop was tuned on. Figures from this part flatter it.

The tools, records and questions are made up, and model-written.
"""

from typing import Any

from companion.studies.tasks import ToolSet, ask, look_up


def find_member(name: str) -> dict[str, Any]:
    """Find a library member by full name."""
    rows = {
        "Amara Okafor": ("M-417", "Eastgate"),
        "Tomas Lindqvist": ("M-862", "Millbrook"),
        "Priya Nair": ("M-305", "Quayside"),
    }
    return look_up("member", name, "member_id home_branch", rows)


def get_loan(member_id: str) -> dict[str, Any]:
    """Get a member's current loan, using the member_id from find_member."""
    rows = {"M-417": ("B-7731", 13, 0), "M-862": ("B-2958", 0, 4.35), "M-305": ("B-6104", 19, 0)}
    return look_up("loan", member_id, "book_id days_left fine", rows)


def get_book(book_id: str) -> dict[str, Any]:
    """Get a book's title, author and length, using the book_id from get_loan."""
    rows = {
        "B-7731": ("The Salt Orchard", "Ines Varga", 348),
        "B-2958": ("Winter Ferries", "Colm Brannock", 271),
        "B-6104": ("A Map of Moths", "Yuki Harada", 529),
    }
    return look_up("book", book_id, "title author pages", rows)


def get_branch(branch: str) -> dict[str, Any]:
    """Get the opening time and number of study desks of a library branch."""
    rows = {"Eastgate": ("9:45", 26), "Millbrook": ("8:20", 58), "Quayside": ("10:15", 37)}
    return look_up("branch", branch, "opens study_desks", rows)


LIBRARY = ToolSet(
    "library",
    [find_member, get_loan, get_book, get_branch],
    {get_loan: find_member, get_book: get_loan},
    [
        ask("How many study desks does the Millbrook branch have?", "58", (get_branch, "Millbrook")),
        ask("Who wrote book B-6104?", "Harada", (get_book, "B-6104")),
        ask(
            "How many days does Amara Okafor have left on her loan?",
            "13|thirteen",
            (find_member, "Amara Okafor"),
            (get_loan, "M-417"),
        ),
        ask(
            "Check how big a fine Tomas Lindqvist owes.",
            "4.35",
            (find_member, "Tomas Lindqvist"),
            (get_loan, "M-862"),
        ),
        ask(
            "What is the title of the book that member M-862 has out?",
            "Winter Ferries",
            (get_loan, "M-862"),
            (get_book, "B-2958"),
        ),
        ask(
            "Tell me the author of the book Amara Okafor has borrowed.",
            "Varga",
            (find_member, "Amara Okafor"),
            (get_loan, "M-417"),
            (get_book, "B-7731"),
        ),
        ask("Who wrote Romeo and Juliet?", "Shakespeare"),
        ask("How many days are left on Gareth Pryce's loan?", None, (find_member, "Gareth Pryce")),
    ],
)


def find_pet(name: str) -> dict[str, Any]:
    """Find a pet registered at the clinic by its name."""
    rows = {
        "Biscuit": (5083, "whippet", 12.7),
        "Juniper": (2946, "Burmese", 4.6),
        "Otto": (7312, "schnauzer", 18.3),
    }
    return look_up("pet", name, "pet_id breed weight_kg", rows)


def get_last_visit(pet_id: int) -> dict[str, Any]:
    """Get a pet's latest visit, using the pet_id from find_pet."""
    rows = {
        5083: ("Dr Halloran", "sprained paw", "RX-648"),
        2946: ("Dr Mbeki", "gingivitis", "RX-193"),
        7312: ("Dr Castellano", "ear mites", "RX-875"),
    }
    return look_up("visit", pet_id, "vet reason prescription_id", rows)


def get_prescription(prescription_id: str) -> dict[str, Any]:
    """Get a medicine and its dose, using the prescription_id from get_last_visit."""
    rows = {
        "RX-648": ("carprofen", 45, 9),
        "RX-193": ("clindamycin", 35, 11),
        "RX-875": ("selamectin", 115, 28),
    }
    return look_up("prescription", prescription_id, "medicine dose_mg days", rows)


def get_vaccination(pet_id: int) -> dict[str, Any]:
    """Get a pet's next vaccination, using the pet_id from find_pet."""
    rows = {5083: ("leptospirosis", 73), 2946: ("calicivirus", 142), 7312: ("parvovirus", 216)}
    return look_up("vaccination", pet_id, "vaccine due_in_days", rows)


VET = ToolSet(
    "vet",
    [find_pet, get_last_visit, get_prescription, get_vaccination],
    {get_last_visit: find_pet, get_prescription: get_last_visit, get_vaccination: find_pet},
    [
        ask("What breed is Otto?", "schnauzer", (find_pet, "Otto")),
        ask("Look up the dose on prescription RX-193.", "35", (get_prescription, "RX-193")),
        ask("Which vet saw Biscuit last time?", "Halloran", (find_pet, "Biscuit"), (get_last_visit, 5083)),
        ask(
            "In how many days is Juniper's next vaccination due?",
            "142",
            (find_pet, "Juniper"),
            (get_vaccination, 2946),
        ),
        ask(
            "I forget why we last brought Otto in. Can you remind me?",
            "mites|mite",
            (find_pet, "Otto"),
            (get_last_visit, 7312),
        ),
        ask(
            "What medicine was Juniper prescribed at her last visit?",
            "clindamycin",
            (find_pet, "Juniper"),
            (get_last_visit, 2946),
            (get_prescription, "RX-193"),
        ),
        ask("What is a baby kangaroo called?", "joey|joeys"),
        ask(
            "Book Biscuit a grooming appointment for Friday.",
            None,
            (find_pet, "Biscuit"),
            (get_last_visit, 5083),
            (get_vaccination, 5083),
        ),
    ],
)


def find_booking(passenger: str) -> dict[str, Any]:
    """Find a passenger's booking by full name."""
    rows = {
        "Helen Marsh": ("KV482", 27, 1),
        "Diego Ferreira": ("KV917", 14, 2),
        "Noor Haddad": ("KV236", 33, 0),
    }
    return look_up("booking", passenger, "flight_number seat_row bags", rows)


def get_flight(flight_number: str) -> dict[str, Any]:
    """Get a flight's details, using the flight_number from find_booking."""
    rows = {
        "KV482": ("Tallinn", 41, 55, "AC-709"),
        "KV917": ("Porto", 18, 0, "AC-354"),
        "KV236": ("Bergen", 62, 85, "AC-128"),
    }
    return look_up("flight", flight_number, "destination gate delay_minutes aircraft_id", rows)


def get_aircraft(aircraft_id: str) -> dict[str, Any]:
    """Get an aircraft's maker and size, using the aircraft_id from get_flight."""
    rows = {"AC-709": ("Embraer", 114), "AC-354": ("Airbus", 174), "AC-128": ("Bombardier", 86)}
    return look_up("aircraft", aircraft_id, "maker seats", rows)


def get_bag_fee(weight_kg: float) -> dict[str, Any]:
    """Get the fee for checking in a bag of a given weight."""
    return {"fee": round(12.1 + 1.6 * weight_kg, 2), "currency": "EUR"}


AIRLINE = ToolSet(
    "airline",
    [find_booking, get_flight, get_aircraft, get_bag_fee],
    {get_flight: find_booking, get_aircraft: get_flight},
    [
        ask("What's the fee for a 26 kg bag?", "53.7", (get_bag_fee, 26)),
        ask("Tell me where flight KV236 is going.", "Bergen", (get_flight, "KV236")),
        ask("Which gate should Helen Marsh go to?", "41", (find_booking, "Helen Marsh"), (get_flight, "KV482")),
        ask(
            "Find out which city Diego Ferreira is flying to.",
            "Porto",
            (find_booking, "Diego Ferreira"),
            (get_flight, "KV917"),
        ),
        ask(
            "How many seats are there on the plane used for flight KV482?",
            "114",
            (get_flight, "KV482"),
            (get_aircraft, "AC-709"),
        ),
        ask(
            "Who made the plane that Noor Haddad is flying on?",
            "Bombardier",
            (find_booking, "Noor Haddad"),
            (get_flight, "KV236"),
            (get_aircraft, "AC-128"),
        ),
        ask("Quick question before I travel: what is the capital of Japan?", "Tokyo"),
        ask("Tell me how long flight KV550 is delayed.", None, (get_flight, "KV550")),
    ],
)


def find_employee(name: str) -> dict[str, Any]:
    """Find an employee in the staff directory by full name."""
    rows = {
        "Ruth Adeyemi": ("analyst", 4471, "T-58"),
        "Marco Bellini": ("designer", 3926, "T-23"),
        "Sunita Rao": ("recruiter", 5108, "T-94"),
    }
    return look_up("employee", name, "job_title extension team_id", rows)


def get_team(team_id: str) -> dict[str, Any]:
    """Get a team's manager, size and room, using the team_id from find_employee."""
    rows = {
        "T-58": ("Ingrid Solberg", 17, "R-611"),
        "T-23": ("Kwame Boateng", 29, "R-207"),
        "T-94": ("Lucia Paredes", 34, "R-840"),
    }
    return look_up("team", team_id, "manager headcount room_id", rows)


def get_room(room_id: str) -> dict[str, Any]:
    """Get a room's building and number of desks, using the room_id from get_team."""
    rows = {"R-611": ("Larch House", 22), "R-207": ("Foundry Wing", 46), "R-840": ("Kestrel Tower", 39)}
    return look_up("room", room_id, "building desks", rows)


OFFICE = ToolSet(
    "office",
    [find_employee, get_team, get_room],
    {get_team: find_employee, get_room: get_team},
    [
        ask("Get me Marco Bellini's phone extension.", "3926", (find_employee, "Marco Bellini")),
        ask("Which building is room R-840 in?", "Kestrel", (get_room, "R-840")),
        ask("Who is Ruth Adeyemi's manager?", "Solberg", (find_employee, "Ruth Adeyemi"), (get_team, "T-58")),
        ask(
            "I'm bringing cake for Sunita Rao's team. How many people are in it?",
            "34",
            (find_employee, "Sunita Rao"),
            (get_team, "T-94"),
        ),
        ask("Give me the number of desks in team T-23's room.", "46", (get_team, "T-23"), (get_room, "R-207")),
        ask(
            "In which building does Ruth Adeyemi's team sit?",
            "Larch",
            (find_employee, "Ruth Adeyemi"),
            (get_team, "T-58"),
            (get_room, "R-611"),
        ),
        ask("Good morning! How many hours are there in a day?", "24|twenty-four"),
        ask("What is Marco Bellini's salary?", None, (find_employee, "Marco Bellini"), (get_team, "T-23")),
    ],
)

SETS = [LIBRARY, VET, AIRLINE, OFFICE]
