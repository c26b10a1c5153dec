"""The static page for looking through a run."""

import json
import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote


def review_page(command: str, entries: Sequence[dict[str, Any]]) -> bytes:
    """One file that needs no network. Entries have a ``row`` and, when finished, a ``preview`` path."""
    columns = list(dict.fromkeys(key for entry in entries for key in entry["row"] if key != "mask"))
    rows = [
        [quote(os.fsencode(entry.get("preview", "").replace(os.sep, "/"))), *map(entry["row"].get, columns)]
        for entry in entries
    ]
    data = json.dumps({"command": command, "columns": columns, "rows": rows}, separators=(",", ":"))
    with open(os.path.join(os.path.dirname(__file__), "review.html"), encoding="utf-8") as template:
        # With no "<" in it, the data cannot end its script element.
        return template.read().replace("DATA", data.replace("<", "\\u003c")).encode()
