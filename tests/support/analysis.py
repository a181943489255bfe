"""Runs `weft analyze`, and plays out GPU programs and MPI jobs whose every nanosecond is known."""

import json
from pathlib import Path

from . import run, weft
from .archives import otf2_program

US, MS = 1000, 1000_000


def analyze(*arguments):
    return json.loads(weft("analyze", "-f", "json", *arguments).stdout)


def costs(result):
    return [(finding["kind"], finding["cost_ns"]) for finding in result["findings"]]


def words_of(finding):
    return " ".join([finding["title"], *finding["evidence"]])


def by_name(rows):
    return {row["name"]: row for row in rows}


class GpuProgram:
    """One host thread and its GPUs, as PyTorch's profiler would record them. A stream's hundreds are its GPU."""

    CALL, LATENCY = 4 * US, 2 * US

    def __init__(self, rank=0):
        self.rank = rank
        self.now = 0
        self.free_at = {}
        self.events = []

    def _span(self, category, name, start, end, place=(9, 9), **args):
        times = {"ts": 1000 + start / 1000, "dur": (end - start) / 1000}
        self.events.append(
            {"ph": "X", "cat": category, "name": name, "pid": place[0], "tid": place[1], **times, "args": args}
        )

    def call(self, name, duration):
        correlation = len(self.events) + 1
        self._span("cuda_runtime", name, self.now, self.now + duration, correlation=correlation)
        self.now += duration
        return correlation

    def _queue(self, category, name, duration, call, stream, not_before=0, **args):
        correlation = self.call(call, self.CALL)
        start = max(self.now + self.LATENCY, self.free_at.get(stream, 0), not_before)
        self.free_at[stream] = start + duration
        args |= {"correlation": correlation, "device": stream // 100, "stream": stream}
        self._span(category, name, start, start + duration, (stream // 100, stream), **args)

    def launch(self, name, duration, stream=7, not_before=0):
        self._queue("kernel", name, duration, "cudaLaunchKernel", stream, not_before)

    def upload(self, size, duration, stream=7):
        self._queue("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", duration, "cudaMemcpyAsync", stream, bytes=size)

    def sync(self, wake_up=5 * US):
        self.call("cudaDeviceSynchronize", max(*self.free_at.values(), self.now) + wake_up - self.now)

    def work(self, name, duration):
        self.annotate(name, self.now, self.now + duration)
        self.now += duration

    def annotate(self, name, start, end):
        self._span("user_annotation", name, start, end)

    def write(self):
        path = Path(f"rank{self.rank}.json")
        path.write_text(json.dumps({"distributedInfo": {"rank": self.rank}, "traceEvents": self.events}))
        return path


class MpiJob:
    """Ranks whose messages and collectives take 10 us once all are there."""

    DELAY = 10 * US

    def __init__(self, ranks):
        self.ranks = range(ranks)
        self.now = [MS] * ranks
        self.sent_at = {}
        self.lines = []

    def _region(self, rank, name, end, first=(), last=()):
        """`end` is None for one that never ends."""
        events = [(self.now[rank], "enter", 0), *((self.now[rank], *event) for event in first)]
        if end is not None:
            events += [*((end, *event) for event in last), (end, "leave", 0)]
            self.now[rank] = end
        self.lines += [f"{rank} {time} {verb} {name} {number}\n" for time, verb, number in events]

    def work(self, rank, duration, name="solve"):
        self._region(rank, name, self.now[rank] + duration)

    def hang(self, rank, name):
        self._region(rank, name, None)

    def send(self, rank, peer, until=0):
        self.sent_at[rank, peer] = self.now[rank]
        self._region(rank, "MPI_Send", max(self.now[rank], until) + self.DELAY, [("send", peer)])

    def send_and_wait(self, rank, peer, until):
        self.sent_at[rank, peer] = self.now[rank]
        self._region(rank, "MPI_Isend", self.now[rank] + US, [("isend", peer)])
        self._region(rank, "MPI_Wait", max(self.now[rank], until) + self.DELAY, last=[("sent", peer)])

    def _arrival(self, rank, peers):
        return max(self.now[rank], *(self.sent_at[peer, rank] for peer in peers)) + self.DELAY

    def receive(self, rank, peer):
        self._region(rank, "MPI_Recv", self._arrival(rank, [peer]), last=[("recv", peer)])

    def post(self, rank, peer):
        self._region(rank, "MPI_Irecv", self.now[rank] + US, [("post", peer)])

    def wait_all(self, rank, peers):
        self._region(rank, "MPI_Waitall", self._arrival(rank, peers), last=[("irecv", peer) for peer in peers])

    def barrier(self, duration=DELAY):
        end = max(self.now) + duration
        for rank in self.ranks:
            self._region(rank, "MPI_Barrier", end, [("begin", 0)], [("barrier", 0)])

    def broadcast(self, root):
        ends = [max(now, self.now[root]) + self.DELAY for now in self.now]
        for rank in self.ranks:
            self._region(rank, "MPI_Bcast", ends[rank], [("begin", 0)], [("bcast", root)])

    def write(self, folder="job"):
        run(otf2_program("otf2_script.c"), folder, len(self.ranks), input="".join(self.lines))
        return Path(folder) / "traces.otf2"
