"""Makes names that a pipeline accepts out of users' own, and reads hints in them."""

import re
import unicodedata
from collections.abc import Container
from itertools import chain, count

_LENGTH = 60


def name_for(text: str, fallback: str, taken: Container[str] = ()) -> str:
    """`Order Date` and `orderDate` are both `order_date`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).casefold()
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", parted) if not unicodedata.combining(c)
    )
    name = "_".join(re.findall(r"[a-z0-9]+", letters))[:_LENGTH].rstrip("_") or fallback
    if name[0].isdigit():
        name = f"{fallback}_{name}"
    choices = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(choice for choice in choices if choice not in taken)


def has_word(name: str, words: str) -> bool:
    """Whether a name has one of these words, which a regular expression gives."""
    return re.search(rf"(^|_)({words})s?(_|$)", name) is not None


def is_identifier(name: str) -> bool:
    ends_in_id = name.endswith("id") and not name.endswith(("paid", "bid", "valid"))
    return ends_in_id or has_word(name, "id|key|code|no|nr|number|serial|sku")
