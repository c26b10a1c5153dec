"""The summary table and review page of an output folder.

Runs that share a folder share its summary, with no lock, because cluster file systems often have none.
Each run leaves its rows in a ledger file, publishes from all the ledgers, and does so again if they
have changed meanwhile. Whoever publishes last has therefore seen every row.
"""

import json
import os
import time
from collections.abc import Iterable
from typing import Any

from fuzzyseg.batch.inputs import OWN_FOLDER, Input
from fuzzyseg.batch.job import Task
from fuzzyseg.output import files
from fuzzyseg.output.results import Record, owner_of, prefix
from fuzzyseg.output.review import review_page
from fuzzyseg.output.spreadsheet import records_csv

Entry = dict[str, Any]


class Summary:
    """Collects a run's rows and merges them with those already in the folder."""

    def __init__(self, task: Task, folder: str) -> None:
        self._task, self._folder, self._real = task, folder, os.path.realpath(folder)
        self._ledgers = os.path.join(folder, OWN_FOLDER, task.command)
        self.table = os.path.join(folder, f"{prefix(task.command)}summary.csv")
        self.page = os.path.join(folder, f"{prefix(task.command)}review.html")
        self._lines: list[str] = []

    def check_free(self, inputs: Iterable[str], overwrite: bool) -> None:
        """Refuse, before any work, to replace a table or page that is not as fuzzyseg left it."""
        for path in (self.table, self.page):
            files.refuse_input(path, inputs)
            data = files.read_bytes(path)
            if data is not None and not overwrite and not os.path.exists(self._receipt(data)):
                raise files.not_ours(path)

    def _receipt(self, data: bytes) -> str:
        return os.path.join(self._ledgers, f"{files.checksum(data)}.written")

    def add(self, item: Input, record: Record) -> None:
        row = {"input": record["input"], "status": record["status"], "error": record["error"]}
        row["warnings"] = "; ".join(record["warnings"])
        outputs = {}
        if record["status"] == "ok":
            start = len(os.path.join(self._folder, ""))
            outputs = {kind: record["outputs"][kind][start:] for kind in ("mask", "preview", "report")}
            row |= {"mask": outputs["mask"], "seconds": record["timings"]["total"]} | self._task.columns(
                record
            )
        absolute = os.path.abspath(item.path)
        entry = {"key": owner_of(absolute, self._real)[1], "time": time.time(), "row": row}
        if not outputs and os.path.lexists(absolute):
            entry["file"] = os.path.relpath(absolute, self._real)
        self._lines.append(json.dumps(entry | outputs))

    def publish(self) -> None:
        """Also folds the ledgers that it finds into its own, so that they do not pile up."""
        if not self._lines:
            return
        seen, earlier = self._read_ledgers()
        entries = _latest([*filter(self._still_holds, earlier), *map(json.loads, self._lines)])
        own = f"{os.urandom(8).hex()}.json"
        files.write_whole(os.path.join(self._ledgers, own), json.dumps({"entries": entries}).encode())
        for name in seen:
            files.remove(os.path.join(self._ledgers, name))
        seen = {own}
        while True:
            entries.sort(key=lambda entry: entry["row"]["input"])
            table = records_csv([entry["row"] for entry in entries])
            for path, data in ((self.table, table), (self.page, review_page(self._task.command, entries))):
                files.write_whole(self._receipt(data), b"")
                files.write_whole(path, data)
            if self._ledger_names() == seen:
                return
            seen, entries = self._read_ledgers()

    def _still_holds(self, entry: Entry) -> bool:
        """An earlier row goes once its report has gone or, for a failure, its file."""
        return os.path.lexists(os.path.join(self._real, entry.get("report") or entry.get("file", "")))

    def _ledger_names(self) -> set[str]:
        names = os.listdir(self._ledgers) if os.path.isdir(self._ledgers) else []
        return {name for name in names if name.endswith(".json")}

    def _read_ledgers(self) -> tuple[set[str], list[Entry]]:
        while True:
            names = self._ledger_names()
            ledgers = [files.read_json(os.path.join(self._ledgers, name)) for name in names]
            if self._ledger_names() == names:
                return names, _latest(entry for ledger in ledgers for entry in ledger.get("entries", []))


def _latest(entries: Iterable[Entry]) -> list[Entry]:
    """The newest entry for each input, and for each report."""
    by_input = {entry["key"]: entry for entry in sorted(entries, key=lambda entry: entry["time"])}
    in_order = sorted(by_input.values(), key=lambda entry: entry["time"])
    return list({entry.get("report", entry["key"]): entry for entry in in_order}.values())
