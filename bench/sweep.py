"""Times works on shapes at several sizes, and prints the matrices: cost beside the usual shape, growth and memory.

SWEEP holds words that narrow it: shapes, sizes (1k, 100k, 1m, 10m), and inputs or outputs (from-nsys, to-csv).
With `cpu` it counts processor time, which a busy machine disturbs less.
"""

import os
import resource
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from bench.arrivals import count_spans, expect
from bench.harness import MEMORY_TARGET_MB, MILLION, TENFOLD_TARGET, WEFT, Bench, Row
from bench.process import Run
from bench.shapes import FORMATS, TRACED, Shape, bytes_in

SIZES = {"1k": 1000, "100k": 100_000, "1m": MILLION, "10m": 10 * MILLION}
OUTPUTS = ("rocpd", "csv", "json", "otf2", "pftrace")
PER_BYTE_TARGET = 3
NAME_BYTES_TARGET = 2
WORDS = os.environ.get("SWEEP", "").split()


@dataclass(frozen=True)
class Work:
    source: str  # one of FORMATS, "launch" or "spool"
    result: str  # one of OUTPUTS, "merge" or "package"; or an analysis

    def __str__(self) -> str:
        return f"{self.source} > {self.result}"


# Those with one source are together, so that its files are made and removed once.
WORKS = (
    Work("launch", "rocpd"),
    *(Work("spool", result) for result in OUTPUTS),
    *(Work(source, result) for source in FORMATS[1:] for result in OUTPUTS),
    *(Work("rocpd", result) for result in (*OUTPUTS, "merge", "package")),
)


@dataclass(frozen=True)
class Cell:
    seconds: float
    bytes: int  # of input and output
    peak_mb: float
    names_mb: float
    rows_mb: float = 0  # allowed for the row that an analysis has for each name


def timed(bench: Bench, *arguments: object) -> Run:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    run = bench.run(WEFT, *arguments)
    return Run(used() - before, run.peak_mb, run.stdout) if "cpu" in WORDS else run


def from_launch(shape: Shape, kind: str) -> Cell:
    """From the program's end on. Memory is left to the cells of the spool, as here the program's would count."""
    out = shape.fresh(kind)
    ended_ns = shape.trace(kind, out).figure("ended_ns")
    seconds = time.clock_gettime(time.CLOCK_BOOTTIME) - ended_ns / 1e9
    expect(f"{shape.name}, launch", count_spans(shape.bench, kind, out), shape.records)
    return Cell(seconds, bytes_in(out), 0, 0)


def from_spool(shape: Shape, kind: str) -> Cell:
    out = shape.fresh(kind)
    shape.leave_spool((kind,), out)
    spool_bytes = bytes_in(out)
    run = timed(shape.bench, "recover", out)
    expect(f"{shape.name}, recover to {kind}", count_spans(shape.bench, kind, out), shape.records)
    return Cell(run.seconds, spool_bytes + bytes_in(out), run.peak_mb, shape.names_mb)


def from_files(shape: Shape, work: Work) -> Cell:
    bench, source = shape.bench, shape.path(work.source)
    out, records = bench.fresh_folder(), shape.records
    if work.result == "package":
        run = timed(bench, "package", "--copy", "-d", out / "all", source)
    elif work.result == "merge":
        other = Shape(bench, "usual", 100)
        run = timed(bench, "merge", "-d", out, source, other.path("rocpd"))
        records += other.records
    else:
        run = timed(bench, "convert", "-f", work.result, "-d", out, source)
    expect(
        f"{shape.name}, {work}", count_spans(bench, work.result if work.result in OUTPUTS else "rocpd", out), records
    )
    cell = Cell(run.seconds, bytes_in(source) + bytes_in(out), run.peak_mb, shape.names_mb)
    bench.fresh_folder()
    return cell


def measure_shape(shape: Shape, works: Sequence[Work]) -> Iterator[tuple[Work, Cell]]:
    for number, work in enumerate(works):
        if work.source in FORMATS:
            yield work, from_files(shape, work)
        elif shape.name in TRACED:
            yield work, (from_launch if work.source == "launch" else from_spool)(shape, work.result)
        # The database stays, as other formats are made from it.
        for kind in {*FORMATS, *OUTPUTS} - {"rocpd", *(later.source for later in works[number + 1 :])}:
            shape.remove(kind)
    shape.remove()


def chosen(offered: Iterable[str], prefix: str = "") -> list[str]:
    """Those that SWEEP names, or all if it names none."""
    names = list(dict.fromkeys(offered))
    return [name for name in names if prefix + name in WORDS] or names


Place = tuple[Work, str]  # with the name of a shape
Matrix = dict[Place, float]


def print_matrix(title: str, matrix: Matrix, form: str) -> None:
    shapes = list(dict.fromkeys(shape for _, shape in matrix))
    print(f"\n  {title}\n  {'':<24}" + "".join(f"{shape:>10}" for shape in shapes))
    for work in dict.fromkeys(work for work, _ in matrix):
        cells = (format(matrix[work, shape], form) if (work, shape) in matrix else "" for shape in shapes)
        print(f"  {work!s:<24}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


def worst(what: str, matrix: Matrix, target: float, unit: str) -> Iterator[Row]:
    if matrix:
        (work, shape), value = max(matrix.items(), key=lambda item: item[1])
        over = sum(value > target for value in matrix.values())
        yield Row(f"{what}: {shape}, {work}", value, target, unit, f"{over} over")


def per_byte(cells: dict[Place, Cell]) -> Matrix:
    costs = {place: cell.seconds / cell.bytes for place, cell in cells.items()}
    return {(work, shape): cost / costs[work, "usual"] for (work, shape), cost in costs.items() if shape != "usual"}


def size_rows(size: str, cells: dict[Place, Cell], smaller: dict[Place, Cell]) -> Iterator[Row]:
    """`smaller` has the cells of a tenth of the size."""
    print_matrix(f"seconds, at {size}", {place: cell.seconds for place, cell in cells.items()}, ".3f")
    if size == "1k":
        return
    costs = per_byte(cells)
    peaks = {place: cell.peak_mb for place, cell in cells.items() if cell.peak_mb}
    growth = {place: cell.seconds / smaller[place].seconds for place, cell in cells.items() if place in smaller}
    for title, matrix, form in (
        ("time for a byte of input and output, over the usual shape's", costs, ".1f"),
        ("time over that of a tenth of the records", growth, ".1f"),
        ("peak memory in MB", peaks, ".0f"),
    ):
        if matrix:
            print_matrix(f"{title}, at {size}", matrix, form)
    print()
    yield from worst(f"{size}, per byte", costs, PER_BYTE_TARGET, "times")
    yield from worst(f"{size}, growth", growth, TENFOLD_TARGET, "times")
    allowed = {place: NAME_BYTES_TARGET * cell.names_mb + cell.rows_mb for place, cell in cells.items()}
    beyond = {place: peak - allowed[place] for place, peak in peaks.items()}
    yield from worst(f"{size}, beyond the names", beyond, MEMORY_TARGET_MB, "MB")


def sweep(
    bench: Bench,
    shapes: Sequence[str],
    sizes: Sequence[str],
    keeps: Callable[..., bool],
    *,
    offered: Sequence[Work] = WORKS,
    measure: Callable[[Shape, Sequence[Work]], Iterator[tuple[Work, Cell]]] = measure_shape,
    more_rows: Callable[[str, dict[Place, Cell]], Iterable[Row]] = lambda _size, _cells: (),
) -> Iterator[Row]:
    """Measures the cells for which keeps(size, shape, work) holds, and beside them those of the usual shape."""
    sources = chosen((work.source for work in offered), "from-")
    results = chosen((work.result for work in offered), "to-")
    works = [work for work in offered if work.source in sources and work.result in results]
    shapes = [shape for shape in chosen(shapes) if shape != "usual" or "usual" in WORDS]
    measured: dict[int, dict[Place, Cell]] = {}
    for size in [size for size in SIZES if size in WORDS] or sizes:
        plan = {shape: list(filter(partial(keeps, size, shape), works)) for shape in shapes}
        usual = [work for work in works if any(work in planned for planned in plan.values())]
        measured[SIZES[size]] = cells = {
            (work, name): cell
            for name, planned in ({"usual": usual} | plan | {"usual": usual}).items()
            for work, cell in measure(Shape(bench, name, max(bench.size(SIZES[size]), 100)), planned)
        }
        yield from size_rows(size, cells, measured.get(SIZES[size] // 10, {}))
        yield from more_rows(size, cells)
