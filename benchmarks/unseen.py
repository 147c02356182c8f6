"""The tool sets that are only for reporting. Do not read on if you are tuning the loop.

The tools, records and questions are made up, and model-written.
"""

from typing import Any

from companion.studies.tasks import ToolSet, ask, look_up


def find_car(owner: str) -> dict[str, Any]:
    """Find a customer's car by the owner's full name."""
    rows = {
        "Fiona Galloway": ("C-638", "Skoda", 48260),
        "Idris Bello": ("C-251", "Mazda", 91735),
        "Wen Zhao": ("C-974", "Volvo", 23418),
    }
    return look_up("car", owner, "car_id make mileage", rows)


def get_repair(car_id: str) -> dict[str, Any]:
    """Get a car's current repair job, using the car_id from find_car."""
    rows = {
        "C-638": ("Dermot", 385, "P-4416"),
        "C-251": ("Salma", 142.5, "P-8073"),
        "C-974": ("Anselm", 617, "P-3529"),
    }
    return look_up("repair", car_id, "mechanic estimate part_id", rows)


def get_part(part_id: str) -> dict[str, Any]:
    """Get a spare part's name, supplier and stock, using the part_id from get_repair."""
    rows = {
        "P-4416": ("alternator", "Norbeck Motors", 16),
        "P-8073": ("thermostat", "Tilney Spares", 43),
        "P-3529": ("radiator", "Ashgrove Auto", 27),
    }
    return look_up("part", part_id, "part supplier in_stock", rows)


def get_service(service: str) -> dict[str, Any]:
    """Get the price and duration of a routine service, such as a tyre change."""
    rows = {"tyre change": (64, 35), "wheel alignment": (79, 50), "oil change": (57, 25)}
    return look_up("service", service, "price minutes", rows)


GARAGE = ToolSet(
    "garage",
    [find_car, get_repair, get_part, get_service],
    {get_repair: find_car, get_part: get_repair},
    [
        ask("How much does a wheel alignment cost?", "79", (get_service, "wheel alignment")),
        ask("Who supplies part P-8073?", "Tilney", (get_part, "P-8073")),
        ask(
            "What is the estimate for the repair on Fiona Galloway's car?",
            "385",
            (find_car, "Fiona Galloway"),
            (get_repair, "C-638"),
        ),
        ask(
            "Check which mechanic is working on Idris Bello's car.",
            "Salma",
            (find_car, "Idris Bello"),
            (get_repair, "C-251"),
        ),
        ask(
            "What is the name of the part that car C-974 needs?",
            "radiator",
            (get_repair, "C-974"),
            (get_part, "P-3529"),
        ),
        ask(
            "Tell me the supplier of the part needed for Fiona Galloway's car.",
            "Norbeck",
            (find_car, "Fiona Galloway"),
            (get_repair, "C-638"),
            (get_part, "P-4416"),
        ),
        ask("Which country does Ferrari come from?", "Italy|Italian"),
        ask("What's the mileage on Oscar Whitlow's car?", None, (find_car, "Oscar Whitlow")),
    ],
)


def find_pupil(name: str) -> dict[str, Any]:
    """Find a pupil of the music school by first name."""
    rows = {"Matilda": (6241, "oboe", 14), "Ravi": (3875, "trombone", 16), "Esme": (9106, "viola", 11)}
    return look_up("pupil", name, "pupil_id instrument age", rows)


def get_lesson(pupil_id: int) -> dict[str, Any]:
    """Get a pupil's weekly lesson, using the pupil_id from find_pupil."""
    rows = {
        6241: ("Ms Thackeray", "Willow", "S-527"),
        3875: ("Mr Oyelaran", "Juniper", "S-814"),
        9106: ("Mrs Dufresne", "Hawthorn", "S-362"),
    }
    return look_up("lesson", pupil_id, "teacher studio piece_id", rows)


def get_piece(piece_id: str) -> dict[str, Any]:
    """Get the piece being practised, using the piece_id from get_lesson."""
    rows = {
        "S-527": ("Harbour Waltz", "Edda Lorenz", 96),
        "S-814": ("Lantern March", "Pavel Strand", 132),
        "S-362": ("Air for Autumn", "Mina Kovacs", 74),
    }
    return look_up("piece", piece_id, "title composer bars", rows)


def get_exam(pupil_id: int) -> dict[str, Any]:
    """Get a pupil's latest exam result, using the pupil_id from find_pupil."""
    rows = {6241: (127, "Mr Penhale"), 3875: (118, "Dr Amsel"), 9106: (139, "Ms Quill")}
    return look_up("exam", pupil_id, "mark examiner", rows)


SCHOOL = ToolSet(
    "school",
    [find_pupil, get_lesson, get_piece, get_exam],
    {get_lesson: find_pupil, get_piece: get_lesson, get_exam: find_pupil},
    [
        ask("What instrument does Ravi play?", "trombone", (find_pupil, "Ravi")),
        ask("Look up how many bars piece S-362 has.", "74", (get_piece, "S-362")),
        ask("Who teaches Matilda?", "Thackeray", (find_pupil, "Matilda"), (get_lesson, 6241)),
        ask("What mark did Esme get in her latest exam?", "139", (find_pupil, "Esme"), (get_exam, 9106)),
        ask(
            "I'm dropping Esme off today. Which studio is her lesson in?",
            "Hawthorn",
            (find_pupil, "Esme"),
            (get_lesson, 9106),
        ),
        ask(
            "Who composed the piece Ravi is practising in his lessons?",
            "Strand",
            (find_pupil, "Ravi"),
            (get_lesson, 3875),
            (get_piece, "S-814"),
        ),
        ask("Which planet is known as the Red Planet?", "Mars"),
        ask("Move Matilda's lesson to Saturday morning.", None, (find_pupil, "Matilda"), (get_lesson, 6241)),
    ],
)


def find_guest(guest: str) -> dict[str, Any]:
    """Find a hotel guest's stay by full name."""
    rows = {"Alan Prentice": ("W314", 6), "Leila Mansour": ("E527", 3), "Bruno Keller": ("N208", 9)}
    return look_up("guest", guest, "room_code nights", rows)


def get_room(room_code: str) -> dict[str, Any]:
    """Get a room's details, using the room_code from find_guest."""
    rows = {
        "W314": ("courtyard", 137, "H-46"),
        "E527": ("lighthouse", 219, "H-83"),
        "N208": ("vineyard", 164, "H-71"),
    }
    return look_up("room", room_code, "view nightly_rate housekeeper_id", rows)


def get_housekeeper(housekeeper_id: str) -> dict[str, Any]:
    """Get a housekeeper's name and pager, using the housekeeper_id from get_room."""
    rows = {"H-46": ("Rosalind", 7215), "H-83": ("Teodor", 6390), "H-71": ("Yasmin", 8642)}
    return look_up("housekeeper", housekeeper_id, "name pager", rows)


def get_parking_price(hours: int) -> dict[str, Any]:
    """Get the price of leaving a car in the hotel car park for some hours."""
    return {"price": round(3.7 + 2.3 * hours, 2), "currency": "EUR"}


HOTEL = ToolSet(
    "hotel",
    [find_guest, get_room, get_housekeeper, get_parking_price],
    {get_room: find_guest, get_housekeeper: get_room},
    [
        ask("What would 7 hours of parking cost?", "19.8", (get_parking_price, 7)),
        ask("Tell me what view room N208 has.", "vineyard|vineyards", (get_room, "N208")),
        ask(
            "What nightly rate is Leila Mansour paying?",
            "219",
            (find_guest, "Leila Mansour"),
            (get_room, "E527"),
        ),
        ask(
            "Find out what the view is from Alan Prentice's room.",
            "courtyard",
            (find_guest, "Alan Prentice"),
            (get_room, "W314"),
        ),
        ask(
            "What is the pager number of the housekeeper for room E527?",
            "6390",
            (get_room, "E527"),
            (get_housekeeper, "H-83"),
        ),
        ask(
            "What is the name of the housekeeper who looks after Bruno Keller's room?",
            "Yasmin",
            (find_guest, "Bruno Keller"),
            (get_room, "N208"),
            (get_housekeeper, "H-71"),
        ),
        ask("Just curious: which city is the Eiffel Tower in?", "Paris"),
        ask("Tell me the nightly rate of room S649.", None, (get_room, "S649")),
    ],
)


def find_player(name: str) -> dict[str, Any]:
    """Find a player in the amateur football league by full name."""
    rows = {
        "Jonas Eberhardt": ("winger", 23, "K-37"),
        "Carla Mendes": ("striker", 31, "K-82"),
        "Femi Lawal": ("defender", 4, "K-65"),
    }
    return look_up("player", name, "position goals club_id", rows)


def get_club(club_id: str) -> dict[str, Any]:
    """Get a club's name, coach, points and ground, using the club_id from find_player."""
    rows = {
        "K-37": ("Redmoor Rovers", "Agnes Tolland", 47, "G-903"),
        "K-82": ("Ferry Athletic", "Viktor Szabo", 56, "G-418"),
        "K-65": ("Oakhill United", "Nadia Crewe", 38, "G-275"),
    }
    return look_up("club", club_id, "club coach points ground_id", rows)


def get_ground(ground_id: str) -> dict[str, Any]:
    """Get a ground's street and capacity, using the ground_id from get_club."""
    rows = {"G-903": ("Tanner Lane", 1850), "G-418": ("Cobden Road", 2340), "G-275": ("Pewter Street", 760)}
    return look_up("ground", ground_id, "street capacity", rows)


LEAGUE = ToolSet(
    "league",
    [find_player, get_club, get_ground],
    {get_club: find_player, get_ground: get_club},
    [
        ask("Get me Carla Mendes's goal count.", "31", (find_player, "Carla Mendes")),
        ask("Which street is ground G-275 on?", "Pewter", (get_ground, "G-275")),
        ask("Who is Jonas Eberhardt's coach?", "Tolland", (find_player, "Jonas Eberhardt"), (get_club, "K-37")),
        ask(
            "I've lost track of the season. How many points does Femi Lawal's club have?",
            "38",
            (find_player, "Femi Lawal"),
            (get_club, "K-65"),
        ),
        ask("Give me the capacity of club K-82's ground.", "2340", (get_club, "K-82"), (get_ground, "G-418")),
        ask(
            "On which street does Jonas Eberhardt's club play?",
            "Tanner",
            (find_player, "Jonas Eberhardt"),
            (get_club, "K-37"),
            (get_ground, "G-903"),
        ),
        ask("Hello there! How many minutes are there in an hour?", "60|sixty"),
        ask("How tall is Carla Mendes?", None, (find_player, "Carla Mendes"), (get_club, "K-82")),
    ],
)

SETS = [GARAGE, SCHOOL, HOTEL, LEAGUE]
