"""One input through one command: read, compute, write, report."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, Any, ClassVar

from fuzzyseg.errors import FuzzysegError, NoPixelsError, describe
from fuzzyseg.imaging.formats import identify_file
from fuzzyseg.output.results import Output, Record, Results, file_state, new_record, prefix
from fuzzyseg.rules import Settings
from fuzzyseg.settings.reading import ReadSettings
from fuzzyseg.timing import stage

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from fuzzyseg.imaging.image import Image


@dataclass(frozen=True, eq=False)
class Product:
    """What a command made of an image."""

    image: "Image"
    labels: "NDArray"
    names: dict[int, str]  # by label, in rising order
    numbers: dict[str, Any]  # for the record
    warnings: list[str]
    timings: dict[str, float]
    extras: Iterable[Output] = ()


@dataclass(frozen=True)
class Task:
    """A command with its settings. Subclasses import NumPy only to compute, which keeps resuming quick."""

    command: ClassVar[str]
    mask_name: ClassVar[str]
    outlines: ClassVar[bool] = False

    settings: Settings
    reading: ReadSettings = field(default_factory=ReadSettings)
    save: tuple[str, ...] = ()
    mask: str | None = None
    model: str | None = None
    base: str = field(default_factory=os.getcwd)

    def compute(self, image: "Image", mask: "NDArray | None") -> Product:
        raise NotImplementedError

    def columns(self, record: Record) -> dict[str, Any]:
        """A finished record's numbers, for the summary."""
        raise NotImplementedError

    @cached_property
    def described(self) -> dict[str, Any]:
        """The record's ``settings``, as JSON will give them back."""
        values = asdict(self.settings) | asdict(self.reading) | {"save": self.save}
        values |= {"mask": self.mask, "model": self.model}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}

    @cached_property
    def side_files(self) -> list[str]:
        """The files besides the image that results depend on."""
        return [os.path.join(self.base, path) for path in (self.mask, self.model) if path]


@dataclass(frozen=True)
class Job:
    """A task's work on one input."""

    task: Task
    source: str
    named: bool
    results: Results

    def unfinished(self, status: str, reason: str) -> Record:
        return new_record(self.task.command, self.source, self.task.described) | {"status": status, "error": reason}

    @property
    def _path(self) -> str:
        return os.path.join(self.task.base, self.source)

    def _state(self) -> str:
        return "-".join(map(file_state, (self._path, *self.task.side_files)))

    def finished(self) -> Record | None:
        """The record of an earlier run that this one would only repeat."""
        try:
            record = self.results.finished(self.task.described, self._state())
        except (OSError, KeyError, TypeError, ValueError):
            return None
        return record and record | {"input": self.source, "resumed": True}

    def run(self) -> Record:
        """Never raises for a bad input: the record says what went wrong."""
        try:
            return self._run()
        except NoPixelsError as error:
            return self.unfinished("failed" if self.named else "skipped", describe(error))
        except Exception as error:
            return self.unfinished("failed", describe(error, self._path))

    def _run(self) -> Record:
        started, task, timings = perf_counter(), self.task, dict[str, float]()
        state = self._state()
        if "seg" in task.save and identify_file(self._path) != "dicom":
            raise FuzzysegError("a DICOM SEG needs a DICOM source; leave seg out of --save")
        with stage(timings, "read"):
            from fuzzyseg.imaging.reading import read_image, read_labels

            image = read_image(self._path, **asdict(task.reading))
            mask = read_labels(os.path.join(task.base, task.mask), role="mask") if task.mask else None
        product = task.compute(image, mask)
        timings |= {name: seconds for name, seconds in product.timings.items() if name != "total"}
        record = new_record(task.command, self.source, task.described)
        record |= {"warnings": product.warnings, "shape": list(image.shape), "spacing_mm": image.spacing}
        record |= product.numbers
        computed = perf_counter()

        def finish() -> None:
            now = perf_counter()
            stages = timings | {"write": now - computed, "total": now - started}
            record["timings"] = {name: round(seconds, 6) for name, seconds in stages.items()}

        self.results.publish(record, self._outputs(product), state, finish)
        return record

    def _outputs(self, product: Product) -> Iterator[Output]:
        from fuzzyseg.output.pictures import displayed, overlay
        from fuzzyseg.output.png import mask_png, picture_png
        from fuzzyseg.output.preview import preview_jpeg

        task, own, labels = self.task, prefix(self.task.command), product.labels
        yield "mask", f"{task.mask_name}.png", mask_png(labels, max(product.names, default=0))
        yield ("preview", f"{own}preview.jpg", preview_jpeg(product.image, labels, product.names, task.outlines))
        if "overlay" in task.save:
            yield "overlay", f"{own}overlay.png", picture_png(overlay(displayed(product.image), labels))
        if "seg" in task.save and product.names:
            from fuzzyseg.output.dicom_seg import seg_bytes

            yield "seg", f"{own}seg.dcm", seg_bytes(self._path, task.reading.frame, labels, product.names)
        yield from product.extras
