"""fuzzyseg classify"""

import os
from typing import Any

import click

from fuzzyseg.batch.inputs import stem_of
from fuzzyseg.cli.options import folder_option, options_of, overwrite_option, printing_options
from fuzzyseg.cli.printing import Printer, table
from fuzzyseg.cli.running import OneInput
from fuzzyseg.errors import FuzzysegError
from fuzzyseg.imaging.formats import identify_file
from fuzzyseg.output.files import refuse_input, write_named
from fuzzyseg.output.results import Record
from fuzzyseg.output.spreadsheet import csv_bytes
from fuzzyseg.settings.classifier import TableSettings, ValidationSettings
from fuzzyseg.settings.reading import ReadSettings

_TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx")


@click.group("classify", epilog="Example: fuzzyseg classify cv sample_images/shapes.csv")
def command() -> None:
    """The granular-prototype classifier, on tables and scribbled images."""


@command.command(epilog="Example: fuzzyseg classify cv table.csv --target diagnosis")
@click.argument("source", metavar="TABLE")
@options_of(TableSettings)
@options_of(ValidationSettings)
@folder_option
@overwrite_option
@printing_options
def cv(source: str, folder: str, as_json: bool, quiet: bool, **options: Any) -> int:
    """Cross-validate FCM, kernel FCM and the granular classifier on a CSV, TSV or xlsx table."""
    reading, settings, printer = (
        vars(TableSettings.pick(options)),
        vars(ValidationSettings.pick(options)),
        Printer(as_json, quiet),
    )
    work = OneInput("classify_cv", source, reading | settings)
    with work.attempt() as record:
        from fuzzyseg.classify.tables import read_table
        from fuzzyseg.classify.validation import cross_validate

        data = read_table(source, **reading)
        result = cross_validate(data, **settings)
        record |= {"warnings": data.warnings, "target": data.target, "rows": len(data.labels), "classes": data.classes}
        record |= {"accuracy": result.accuracy, "spread": result.spread, **vars(result)}

        from fuzzyseg.output.plots import validation_plot

        rows = [
            [method, result.accuracy[method], result.spread[method], *folds] for method, folds in result.by_fold.items()
        ]
        heading = ["method", "accuracy", "spread", *(f"fold_{fold + 1}" for fold in range(settings["folds"]))]
        outputs = [("table", "cv.csv", csv_bytes(heading, rows)), ("plot", "cv.png", validation_plot(result))]
        work.publish(folder, stem_of(os.path.basename(source), _TABLE_EXTENSIONS), outputs, [], options["overwrite"])
    return work.report(printer, _accuracies)


def _accuracies(record: Record) -> list[str]:
    rows = [[method, f"{mean:.3f}", f"{record['spread'][method]:.3f}"] for method, mean in record["accuracy"].items()]
    title = f"{record['input']}: {record['rows']} rows, {len(record['classes'])} classes in {record['target']!r}"
    return [title, *table(["method", "accuracy", "spread"], rows)]


@command.command(epilog="Example: fuzzyseg classify fit table.csv -o model.json")
@click.argument("source", metavar="TABLE|IMAGE")
@click.option("-o", "--output", default="model.json", metavar="MODEL", show_default=True, help="The model file.")
@click.option("--labels", metavar="SCRIBBLES", help="For an image: a partly painted mask, with 0 unlabelled.")
@options_of(TableSettings)
@options_of(ValidationSettings, without=("folds",))
@options_of(ReadSettings, without=("pixel_size",))
@overwrite_option
@printing_options
def fit(source: str, output: str, labels: str | None, as_json: bool, quiet: bool, **options: Any) -> int:
    """Fit the granular classifier on a table, or on the painted pixels of an image."""
    reading = vars((ReadSettings if labels else TableSettings).pick(options))
    settings, printer = vars(ValidationSettings.pick(options)), Printer(as_json, quiet)
    work = OneInput("classify_fit", source, reading | settings | {"labels": labels})
    with work.attempt() as record:
        from fuzzyseg.classify.saved_model import fit_model
        from fuzzyseg.classify.tables import read_table

        inputs = (source, *filter(None, [labels]))
        refuse_input(output, inputs)
        if labels:
            from fuzzyseg.classify.scribbles import fit_scribbles
            from fuzzyseg.imaging.reading import read_image, read_labels

            record["target"] = labels
            model = fit_scribbles(read_image(source, **reading), read_labels(labels, role="scribbles"), **settings)
        elif identify_file(source):
            raise FuzzysegError("this is an image; give its painted mask with --labels")
        else:
            data = read_table(source, **reading)
            model = fit_model(data, **settings)
            record |= {"warnings": data.warnings, "target": data.target}
        model.save(output, options["overwrite"], inputs)
        record |= {"classes": model.classes, "training_accuracy": model.training_accuracy, "outputs": {"model": output}}
        record |= {"clusters": len(model.prototypes.centers), "fuzziness": model.prototypes.fuzziness}
    line = "{input}: {clusters} prototypes for {target!r}, m = {fuzziness}, training accuracy {training_accuracy:.3f}"
    return work.report(printer, lambda record: [line.format_map(record)])


@command.command(epilog="Example: fuzzyseg classify predict model.json table.csv -o predictions.csv")
@click.argument("model_path", metavar="MODEL")
@click.argument("source", metavar="TABLE")
@click.option("-o", "--output", metavar="FILE", help="Write the CSV here instead of printing it.")
@options_of(TableSettings, without=("target", "ignore"))
@overwrite_option
@printing_options
def predict(model_path: str, source: str, output: str | None, as_json: bool, quiet: bool, **options: Any) -> int:
    """Give each row of a table its class, as CSV. Columns match the model's by name."""
    reading, printer, content = vars(TableSettings.pick(options)), Printer(as_json, quiet), b""
    work = OneInput("classify_predict", source, reading | {"model": model_path})
    with work.attempt() as record:
        from fuzzyseg.classify.saved_model import load_model

        model = load_model(model_path)
        data = model.read(source, **reading)
        shares = model.probabilities(data.features)
        predictions = [model.classes[index] for index in shares.argmax(axis=1)]
        record |= {"warnings": data.warnings + model.unseen(data), "classes": model.classes, "predictions": predictions}
        parts = ["core" if core else "contour" for core in model.is_core(data)]
        heading = ["row", "prediction", "part", *(f"membership_{name}" for name in model.classes)]
        content = csv_bytes(
            heading, zip(range(1, len(parts) + 1), predictions, parts, *shares.round(6).T.tolist(), strict=True)
        )
        if output:
            write_named(output, content, (source, model_path), options["overwrite"])
            record["outputs"] = {"predictions": output}
    if not (output or as_json):
        printer.data(content)
    return work.report(printer, lambda record: [f"{source}: {len(record['predictions'])} rows"] * bool(output))
