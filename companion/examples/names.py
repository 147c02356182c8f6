"""Compare place names the way people type them."""

import unicodedata

_STROKED = str.maketrans("đðłøı", "ddloi")  # Unicode does not split these into a letter and an accent


def fold(name: str) -> str:
    """Drop case, accents, spaces and punctuation, so that "Đà Nẵng" equals "danang"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold().translate(_STROKED)))
