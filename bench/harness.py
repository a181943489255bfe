"""What a topic works with: a folder, programs, interleaved medians and rows."""

import shutil
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.process import Run, measure
from tests import support

ROOT, BUILD, WEFT, ROCTX = support.ROOT, support.BUILD, support.WEFT, support.ROCTX

MILLION = 1_000_000
ROUNDS = 5
MEMORY_TARGET_MB = 128
TENFOLD_TARGET = 12

Measurement = Callable[[], float]


@dataclass(frozen=True)
class Row:
    work: str
    value: float
    target: float
    unit: str  # of value and target
    measured: str = ""  # the figure behind a ratio

    @property
    def met(self) -> bool:
        return self.value <= self.target


@dataclass(frozen=True)
class Yardstick:
    name: str
    unit: str  # that `measure` returns, as must the measurements that are compared with it
    measure: Measurement


@dataclass(frozen=True)
class Comparison:
    """Medians by name, and that of the yardstick which ran between them."""

    medians: Mapping[str, float]
    yardstick: Yardstick
    yardstick_median: float

    def row(self, work: str, target: float, value: float | None = None, size: int = 1) -> Row:
        """Of the median named `work`, or of `value`, for `size` times the yardstick's work."""
        value = self.medians[work] if value is None else value
        ratio = value / size / self.yardstick_median
        return Row(work, ratio, target, self.yardstick.name, f"{value:.3g} {self.yardstick.unit}")

    def tenfold_rows(self, work: str, target: float, run: Run) -> Iterator[Row]:
        """Of one run on ten times the input of the median named `work`."""
        yield self.row(f"{work}, tenfold, one run", target, run.seconds, size=10)
        yield Row("  growth in time", run.seconds / self.medians[work], TENFOLD_TARGET, "times")
        yield Row("  peak memory", run.peak_mb, MEMORY_TARGET_MB, "MB")


class Bench:
    """One topic's run. Commands run in `folder`, which is removed afterwards."""

    def __init__(self, folder: Path, trial: bool) -> None:
        self.folder = folder
        self.trial = trial

    def size(self, count: int) -> int:
        return max(count // 100, 1) if self.trial else count

    def run(self, *command: object, env: Mapping[str, str] | None = None) -> Run:
        return measure(command, self.folder, env or {})

    def build(self, source: str, *flags: object, compiler: Sequence[object] = ("cc", "-O2", "-pthread")) -> Path:
        """Compiles a file of bench/programs, once."""
        program = self.folder / Path(source).stem
        if not program.exists():
            self.run(*compiler, "-D_GNU_SOURCE", ROOT / "bench/programs" / source, *flags, "-o", program)
        return program

    def fresh_folder(self, name: str = "out") -> Path:
        """An empty folder. Emptying it also spares the next run the write-back of the last one's files."""
        folder = self.folder / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder

    def medians(self, measurements: Mapping[str, Measurement], count: int = ROUNDS) -> dict[str, float]:
        """Takes turns among the measurements, so that a machine's changing speed touches all alike."""
        rounds = [[take() for take in measurements.values()] for _ in range(1 if self.trial else count)]
        return dict(zip(measurements, map(statistics.median, zip(*rounds))))

    def compare_runs(self, yardstick: Yardstick, runs: Mapping[str, Callable[[], Run]]) -> tuple[Comparison, Row]:
        """Compares the seconds of whole commands. The row has the peak memory of any of them."""
        peaks_mb = [0.0]

        def seconds(take: Callable[[], Run]) -> float:
            run = take()
            peaks_mb.append(run.peak_mb)
            return run.seconds

        comparison = self.compare(yardstick, {work: partial(seconds, take) for work, take in runs.items()})
        return comparison, Row("  peak memory of any of these", max(peaks_mb), MEMORY_TARGET_MB, "MB")

    def compare(self, yardstick: Yardstick, measurements: Mapping[str, Measurement]) -> Comparison:
        medians = self.medians({yardstick.name: yardstick.measure, **measurements})
        comparison = Comparison(medians, yardstick, medians.pop(yardstick.name))
        print(f"  {yardstick.name} is {comparison.yardstick_median:.3g} {yardstick.unit}", flush=True)
        return comparison
