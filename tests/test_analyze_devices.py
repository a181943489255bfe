"""weft analyze on GPU programs whose every nanosecond is known: each fault is found at its cost, and not once fixed."""

import json
import random

import pytest

from support import weft
from support.analysis import MS, US, GpuProgram, analyze, by_name, costs, words_of
from support.commands import refusal
from support.scenes import Scene
from support.terminal import on_terminal, width

STEPS = 20
ALLREDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"


def host_late(gpu, is_fixed):
    gpu.work("load_batch", MS // 2 if is_fixed else 4 * MS)
    gpu.launch("train", MS)


def sync(gpu, is_fixed):
    gpu.work("prepare", MS)
    gpu.launch("train", 2 * MS)
    if not is_fixed:
        gpu.sync()


def copies(gpu, is_fixed):
    gpu.upload(10**7, MS, stream=8 if is_fixed else 7)
    gpu.launch("train", 2 * MS)


def small_copies(gpu, is_fixed):
    for _ in range(1 if is_fixed else 200):
        gpu.upload(8, 5 * US)
    gpu.launch("train", 2 * MS)


def setup_calls(gpu, is_fixed):
    if not is_fixed:
        gpu.call("cudaMalloc", 3 * MS)
    gpu.launch("train", MS)


def tiny_kernels(gpu, is_fixed):
    for _ in range(1 if is_fixed else 100):
        gpu.work("dispatch", 8 * US)
        gpu.launch("add", 200 * US if is_fixed else 2 * US)


def launch_delay(gpu, is_fixed):
    gpu.launch("train", 2 * MS, not_before=gpu.free_at.get(7, 0) + (0 if is_fixed else MS))


def exposed_communication(gpu, is_fixed):
    gpu.launch(ALLREDUCE, MS, stream=8 if is_fixed else 7)
    gpu.launch("train", 2 * MS)


# What is lost in each step, and a name that the finding must give.
FAULTS = {
    host_late: (3 * MS, "load_batch"),
    sync: (MS, "catching up on prepare"),
    copies: (MS, "10.0 MB"),
    small_copies: (MS, "4,000 copies of 8 B"),
    setup_calls: (2 * MS, "cudaMalloc"),
    tiny_kernels: (MS, "add"),
    launch_delay: (MS, "train"),
    exposed_communication: (MS, "ncclDevKernel_AllReduce"),
}


def play(*steps, is_fixed=False):
    gpu = GpuProgram()
    for step in steps:
        for _ in range(STEPS):
            step(gpu, is_fixed)
        gpu.sync()
    return gpu.write()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_the_only_finding_and_goes_once_it_is_fixed(fault):
    loss, name = FAULTS[fault]
    result = analyze(play(fault))
    assert costs(result) == [(fault.__name__, pytest.approx(STEPS * loss, rel=0.07))]
    assert name in words_of(result["findings"][0])
    assert analyze(play(fault, is_fixed=True))["findings"] == []


@pytest.mark.parametrize("fault", (host_late, sync, launch_delay))
def test_the_idle_table_has_a_findings_time_under_its_name(fault):
    result = analyze(play(fault))
    assert costs(result) == [(fault.__name__, result["idle"][0][f"{fault.__name__}_ns"])]


def test_several_faults_are_ranked_by_cost_and_add_up_to_no_more_than_was_lost():
    result = analyze(play(copies, host_late, setup_calls))
    assert [kind for kind, _ in costs(result)] == ["host_late", "setup_calls", "copies"]
    (device,) = result["devices"]
    assert sum(cost for _, cost in costs(result)) <= device["busy_ns"] + device["idle_ns"] - device["compute_ns"]
    assert [kind for kind, _ in costs(analyze("--threshold", "25%", "rank0.json"))] == ["host_late"]


def test_a_gap_is_put_down_to_its_causes_however_many_calls_it_holds():
    gpu = GpuProgram()
    gpu.launch("first", US)
    gpu.work("idle", 3 * US)
    for _ in range(4000):
        gpu.call("cudaMalloc", 3 * US)
        gpu.call("MPI_Allreduce", 2 * US)
        gpu.work("think", US)
    gpu.launch("second", US)
    (idle,) = analyze(gpu.write())["idle"]
    causes = {"setup_ns": 12 * MS, "other_rank_ns": 8 * MS, "host_late_ns": 4 * MS + gpu.CALL}
    assert {key: ns for key, ns in idle.items() if ns} == {"name": "GPU 0", "launch_delay_ns": gpu.LATENCY} | causes


def feed_in_turn(devices, seed):
    """Stretches of tiny kernels, small copies and long kernels, with all that a host may do between them."""
    chance, gpu = random.Random(seed), GpuProgram()
    for _ in range(8):
        kind, calls = chance.randrange(3), chance.sample(("cudaMalloc", "cudaMemcpy", "cudaEventSynchronize"), 1)
        for number in range(12 * devices):
            gpu.work(chance.choice("abc"), chance.randrange(1, 9) * US)
            if chance.random() < 0.1:
                gpu.call(*calls, chance.randrange(1, 200) * US)
            if kind:
                gpu.launch("add", (2 * US, 20 * US)[kind - 1], stream=100 * (number % devices))
            else:
                gpu.upload(8, US, stream=100 * (number % devices))
    return gpu


def test_each_of_many_devices_is_idle_for_the_same_reasons_as_if_it_were_alone():
    gpu = feed_in_turn(6, seed=3)
    events, together = gpu.events, analyze(gpu.write())
    for device in range(6):
        gpu.events = [event for event in events if event["args"].get("device", device) == device]
        alone = analyze(gpu.write())
        assert all(alone[table] == [together[table][device]] for table in ("idle", "launches"))


def test_the_host_is_blamed_once_for_each_device_that_it_keeps_waiting():
    gpu = GpuProgram()
    for number in range(2000):
        gpu.work("load", 72 * US)
        gpu.work("decode", 24 * US)
        gpu.launch("train", 20 * US, stream=100 * (number % 16))
    (finding,) = analyze(gpu.write())["findings"]
    assert "the host was in load (72%) and decode (24%)" in words_of(finding)


def test_busy_time_and_overlap_are_those_of_a_count_by_the_microsecond():
    chance = random.Random(8)
    gpu = GpuProgram()
    for _ in range(400):
        stream, duration = chance.randrange(3), chance.randrange(1, 40) * US
        gpu.work("think", chance.randrange(40) * US)
        if chance.random() < 0.2:
            gpu.upload(100, duration, stream)
        else:
            gpu.launch(chance.choice(("a", "b", ALLREDUCE)), duration, stream)

    def covered(*names):
        spans = (event for event in gpu.events if event["name"].startswith(names))
        return {us for span in spans for us in range(round(span["ts"]), round(span["ts"] + span["dur"]))}

    busy, compute, communication = covered("a", "b", "nccl", "Memcpy"), covered("a", "b"), covered("nccl")
    result = analyze(gpu.write())
    (device,), (idle,), (overlap,) = result["devices"], result["idle"], result["overlap"]
    assert (device["busy_ns"], device["compute_ns"]) == (len(busy) * US, len(compute) * US)
    assert device["idle_ns"] == (max(busy) + 1 - min(busy) - len(busy)) * US
    assert device["idle_ns"] == sum(ns for key, ns in idle.items() if key != "name")
    assert overlap["hidden_ns"] == len(communication & compute) * US
    assert overlap["exposed_ns"] == len(communication - compute) * US


@pytest.mark.parametrize("delay", (3 * MS, 0))
def test_a_rank_that_is_late_for_collective_kernels_is_one_finding_and_not_three(delay):
    """Its GPU is idle, and the others' are in exposed communication, for one and the same reason."""
    for rank in range(4):
        gpu = GpuProgram(rank)
        for step in range(STEPS):
            gpu.work("load_batch", delay + 20 * US if rank == 2 else 20 * US)
            gpu.launch("train", 5 * MS)
            gpu.launch(ALLREDUCE, (step + 1) * (5200 * US + delay) - gpu.free_at[7])
            gpu.sync()
        gpu.write()
    result = analyze(*(f"rank{rank}.json" for rank in range(4)))
    assert costs(result) == ([("straggler", pytest.approx(STEPS * delay, rel=0.01))] if delay else [])
    assert all("rank 2" in finding["title"] and "load_batch" in words_of(finding) for finding in result["findings"])


def test_ranges_get_the_device_time_that_they_launched_and_not_what_ran_meanwhile():
    gpu = GpuProgram()
    gpu.launch("a", 5 * MS)
    gpu.annotate("forward", 0, gpu.now)
    gpu.annotate("forward", 0, gpu.now + 1)
    gpu.work("logging", 2 * MS)
    start = gpu.now
    gpu.launch("b", 7 * MS)
    gpu.annotate("backward", start - 1, gpu.now)
    gpu.annotate("step", 0, gpu.now + MS)
    result = analyze(gpu.write())
    device_times = {row["name"]: row["device_ns"] for row in result["ranges"]}
    assert device_times == {"step": 12 * MS, "backward": 7 * MS, "forward": 5 * MS}
    assert by_name(result["host"])["step"]["self_ns"] == MS
    assert result["launches"][0]["max_delay_ns"] == 3 * MS + gpu.LATENCY - gpu.CALL


def test_ranges_get_their_device_time_at_any_depth():
    gpu, depth = GpuProgram(), 400
    for level in range(depth):
        gpu.annotate(f"level {level}", gpu.now, (depth * 2 - level) * 10 * US)
        gpu.now += US
        gpu.launch("add", US)
    launches = {row["name"]: row["launches"] for row in analyze(gpu.write())["ranges"]}
    assert launches == {f"level {level}": depth - level for level in range(depth)}


@pytest.mark.parametrize(("count", "tolerance"), ((200, 0), (3000, 0.008)))
def test_percentiles_and_the_slowest_instances(count, tolerance):
    chance = random.Random(count)
    durations = [int(chance.lognormvariate(10, 1)) for _ in range(count)]
    scene = Scene()
    for i, duration in enumerate(durations):
        scene.push("step", MS + i * 10 * MS, MS + i * 10 * MS + duration)
    result = analyze(scene.write())
    (row,), ordered = result["host"], sorted(durations)
    assert row["median_ns"] == pytest.approx(ordered[count // 2 - 1], rel=tolerance)
    assert row["p99_ns"] == pytest.approx(ordered[count * 99 // 100 - 1], rel=tolerance)
    slowest = result["slowest"][0]
    assert (slowest["duration_ns"], slowest["start_ns"]) == (ordered[-1], durations.index(ordered[-1]) * 10 * MS)


def test_peak_memory_bandwidth_and_idle_time_without_a_host():
    scene = Scene()
    for time, address, size in ((1, 0x100, 4000), (2, 0x200, 3000), (3, 0x100, 0), (4, 0x300, 2000)):
        scene.allocate(time * US, time * US + 1, address, size)
    scene.copy(MS, 2 * MS, 8 * 10**6)
    scene.kernel("solve", 50 * MS, 60 * MS)
    result = analyze(scene.write())
    assert result["devices"][0].items() >= {"peak_memory_bytes": 7000, "busy_ns": 11 * MS, "idle_ns": 48 * MS}.items()
    assert result["copies"][0]["bytes_per_second"] == 8e9
    assert costs(result) == [("device_idle", 48 * MS)]


def test_any_name_stays_text_and_all_fits_eighty_columns():
    name = '%s%n "\x1b[2J\n' + "界" * 300
    gpu = GpuProgram()
    for step in range(STEPS):
        gpu.work(name, (4 + step % 7) * MS)
        gpu.launch(f"void long_{'x' * 200}<{'int, ' * 999}int>(float*)", MS)
        gpu.upload(10**6, 100 * US)
    assert name in by_name(analyze(gpu.write())["host"])
    lines = on_terminal("analyze", "rank0.json", columns=80)
    assert lines[2].startswith("1. The GPU is idle while the host is busy in %s%n")
    assert all(width(line) <= 80 and "\x1b[2J" not in line for line in lines)


def test_an_empty_trace_is_an_object_without_findings():
    done = weft("analyze", "-f", "json", Scene().write())
    assert "holds no events" in done.stderr
    assert json.loads(done.stdout).items() >= {"findings": [], "devices": []}.items()


def test_bad_input_and_options_get_one_line():
    path = play(sync)
    assert "'lots' is not a percentage" in refusal("analyze", "--threshold", "lots", path, status=2)
    path.write_text(path.read_text()[:-400])
    assert "rank0.json" in refusal("analyze", "-f", "json", path, status=1)
