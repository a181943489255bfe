"""Databases with chosen host calls and device work, for tests of timelines."""

from .databases import MARKER, Rows, guid_of

GPU, CPU = 1, 2  # rows of agents, whose relative indexes are 2 and 0


class Scene(Rows):
    """One process, with pid 1000 + `number`, threads 1 to `threads` and streams and queues 1 and 2."""

    def __init__(self, number=1, rank=None, threads=1, host="host"):
        super().__init__()
        self.number = number
        self.add_process(number, rank)
        self.tables["info_node"] = [(1, host, host)]
        self.add("info_agent", 1, 1, "CPU", 0, 0, 0, "EPYC")
        self.add("info_queue", 1, 1, "Queue 1")
        self.add("info_stream", 1, 1, "Stream 1")
        for other in range(1, threads):
            self.add("info_thread", 1, 1, 5000 + other)

    def write(self, path="in.db", guid_number=None):
        self.save(path, guid_of(guid_number or self.number), "3.0.2")
        return path

    def _work(self, category, call):
        """Device work has the id of its call."""
        return self.add("event", self.string(category), call, call, 0, "{}") if call else self.event(category)

    def call(self, name, start, end, thread=1, category="HIP_RUNTIME_API_EXT", arguments=(), **extdata):
        event = self.event(category, **extdata)
        self.add("region", 1, 1, thread, start, end, self.string(name), event)
        for position, (key, value) in enumerate(arguments):
            self.add("arg", event, position, "int", key, value)
        return event

    def push(self, message, start, end, thread=1):
        return self.call("roctxThreadRangeA", start, end, thread, MARKER, message=message)

    def start_stop(self, message, start, end, thread=1):
        return self.call("roctxProcessRangeA", start, end, thread, MARKER, message=message)

    def mark(self, message, time):
        self.add("sample", 1, time, self.event(MARKER, message=message))

    def kernel(self, name, start, end, stream=1, queue=1, call=None, inside=""):
        symbol = self.add("info_kernel_symbol", 1, 1, 1, f"{name}.kd", name)
        event = self._work("KERNEL_DISPATCH", call)
        place = 1, 1, 1, GPU, symbol, symbol, queue, stream
        self.add("kernel_dispatch", *place, start, end, self.string(inside), event, 32, 4, 1, 256, 4, 1)
        return event

    def copy(self, start, end, size, call=None):
        name, event = self.string("MEMORY_COPY_HOST_TO_DEVICE"), self._work("MEMORY_COPY", call)
        self.add("memory_copy", 1, 1, 1, start, end, name, GPU, CPU, size, 1, event)

    def allocate(self, start, end, address, size=0, level="REAL"):
        """Without a size, a free."""
        event = self.event("SCRATCH_MEMORY" if level == "SCRATCH" else "MEMORY_ALLOCATION")
        agent = GPU if size or level == "SCRATCH" else None
        self.add(
            "memory_allocate", 1, 1, 1, agent, "ALLOC" if size else "FREE", level, start, end, address, size, event
        )

    def graph_launch(self, start, end, graph, kernels):
        self.add("graph_launch", 1, 1, 1, GPU, 1, start, end, graph, kernels, self.event("HIP_GRAPH"))

    def count(self, event, *instances):
        """Gives the event values of the counter SQ_WAVES."""
        if not self.tables["info_pmc"]:
            self.add("info_pmc", 1, 1, GPU, "SQ_WAVES", "SQ_WAVES")
        for value in instances:
            self.add("pmc_event", event, 1, value)
