"""fuzzyseg evaluate"""

import os
from statistics import fmean
from typing import Any

import click

from fuzzyseg.batch.pairing import Pair, pair_folders
from fuzzyseg.cli.options import options_of, printing_options
from fuzzyseg.cli.printing import Printer, table
from fuzzyseg.cli.running import OneInput
from fuzzyseg.errors import FuzzysegError, SettingError
from fuzzyseg.output.results import Record
from fuzzyseg.settings.scoring import ScoreSettings


@click.command("evaluate", epilog="Example: fuzzyseg evaluate fuzzyseg_out/shapes_mask.png shapes_truth.png")
@click.argument("prediction")
@click.argument("truth")
@options_of(ScoreSettings)
@click.option(
    "--kind",
    type=click.Choice(["mask", "tissue", "masses"], case_sensitive=False),
    help="Which of fuzzyseg's label images to score, where a folder has several.",
)
@printing_options
def command(prediction: str, truth: str, kind: str | None, as_json: bool, quiet: bool, **options: Any) -> int:
    """Score masks against truth: two files, or two folders whose files pair by name."""
    settings, printer = vars(ScoreSettings.pick(options)), Printer(as_json, quiet)
    folders = os.path.isdir(prediction) or os.path.isdir(truth)
    if folders and os.stat(prediction) and os.stat(truth) and not (os.path.isdir(prediction) and os.path.isdir(truth)):
        raise SettingError("give two files or two folders, not one of each")
    pairs = list(pair_folders(prediction, truth, kind)) if folders else [Pair(prediction, truth)]
    status, scored = 0, []
    for pair in printer.track(pairs, len(pairs), "evaluate"):
        work = OneInput("evaluate", pair.path, settings | {"truth": pair.truth})
        with work.attempt() as record:
            record |= _score(pair, settings)
        status |= work.report(printer, lambda record: [_headline(record), *([] if folders else _classes(record))])
        if record["status"] == "ok":
            scored.append((record["accuracy"], record["mean_dice"]))
    if folders and not (scored or status):
        raise FuzzysegError(f"no file in {prediction} has a partner of the same name in {truth}")
    if folders and scored:
        accuracy, dice = map(fmean, zip(*scored, strict=True))
        unpaired = sum(pair.truth is None for pair in pairs)
        printer.lines(
            [f"mean of {len(scored)} pairs: accuracy {accuracy:.4f}, Dice {dice:.4f}; {unpaired} files unpaired"]
        )
    return status


def _score(pair: Pair, settings: dict[str, Any]) -> Record:
    from fuzzyseg.imaging.reading import read_labels
    from fuzzyseg.segmentation.scoring import evaluate

    if pair.truth is None:
        return {"status": "skipped", "error": "no partner", "warnings": [pair.problem]}
    if pair.problem:
        raise FuzzysegError(pair.problem)
    return evaluate(read_labels(pair.path), read_labels(pair.truth, role="truth"), **settings).summary()


def _headline(record: Record) -> str:
    line = "{input}: accuracy {accuracy:.4f}, mean Dice {mean_dice:.4f}, adjusted Rand index {adjusted_rand_index:.4f}"
    return line.format_map(record)


def _classes(record: Record) -> list[str]:
    heading = ["class", "predicted", "pixels", "Dice", "IoU", f"95% Hausdorff ({record['distance_unit']})"]
    return table(heading, (list(score.values()) for score in record["classes"]))
