"""--pmc and what goes with it. The stand-in's values follow from each kernel's grid, which tells its launch."""

import csv
import json
from pathlib import Path

import pytest

from support import BUILD, amd, build, perfetto, query, scalar, weft
from support.amd import OURS
from support.counters import count, environment
from support.tables import read_processes

pytestmark = pytest.mark.hip

ODD, EVEN = [1, 3, 5, 7, 9], [2, 4, 6, 8, 10]  # the launches of plain() and of demo::tiled<100>()
DEFINITIONS = "rocprofiler-sdk:\n  counters:\n  - name: MINE\n"


def expected(counter, launch):
    number, instances = {"SQ_WAVES": (1, 4), "TCC_HIT": (3, 128), "GRBM_COUNT": (4, 1), "MINE": (6, 1)}[counter]
    return sum(1000 * number + instance + launch for instance in range(instances))


def counted(database="out_results.db"):
    """The launches that have each counter, once their values have been checked."""
    launches = {}
    for counter, launch, value in query(
        "SELECT counter_name, grid_size_x, sum(value) FROM counters_collection"
        f" WHERE kernel_{OURS} GROUP BY dispatch_id, counter_name ORDER BY 2",
        database=database,
    ):
        assert value == expected(counter, launch)
        launches.setdefault(counter, []).append(launch)
    return launches


def kernel_count(database="out_results.db"):
    return scalar(f"SELECT count(*) FROM kernels WHERE {OURS} AND duration BETWEEN 0 AND 1e6", database=database)


def warnings(done):
    return [line for line in done.stderr.splitlines() if not line.startswith("weft: wrote")]


@pytest.mark.parametrize("version", [(0, 6), (1, 2)])
def test_each_kernel_comes_once_with_its_values_its_call_and_its_range(version):
    options = ("--pmc", "SQ_WAVES,TCC_HIT", "SQ_WAVES", "--runtime-trace")
    done = count(*options, scene=("launches", 2, 200, 0), env=environment(version, gpus=2))
    assert warnings(done) == []
    assert counted() == dict.fromkeys(["SQ_WAVES", "TCC_HIT"], sorted([*range(1, 201)] * 2))
    threads = {number: (tid, gpu) for number, tid, gpu in (map(int, line.split()) for line in done.stdout.splitlines())}
    calls = dict(query("SELECT stack_id, start FROM regions WHERE name = 'hipLaunchKernel'"))
    for number, launch, name, tid, gpu, region, call, start in query(
        f"SELECT grid_y, grid_x, name, tid, agent_type_index, region, stack_id, start FROM kernels WHERE {OURS}"
    ):
        assert ((tid, gpu), region, "plain" in name) == (threads[number], f"thread {number}", launch % 2 == 1)
        assert start >= calls.pop(call)
    assert not calls
    assert len(amd.driver_log(amd.DriverKernel)) == 400
    assert scalar("SELECT count(DISTINCT agent_id || name) FROM rocpd_info_pmc") == 4


def test_values_reach_csv_json_and_perfetto_and_survive_conversion():
    count("--pmc", "SQ_WAVES", "-f", "rocpd", "csv", "json", "pftrace")
    weft("convert", "-f", "csv", "-o", "converted", "-d", ".", "out_results.db")
    values = [expected("SQ_WAVES", launch) for launch in range(1, 11)]
    for name in ("out_counter_collection.csv", "converted_counter_collection_trace.csv"):
        with open(name) as file:
            assert sorted(float(row["Counter_Value"]) for row in csv.DictReader(file)) == values
    (process,) = read_processes()
    (counter,) = process["counters"]
    assert (counter["name"], counter["block"], counter["description"]) == ("SQ_WAVES", "SQ", "Waves\nsent")
    kernels = process["callback_records"]["counter_collection"]
    assert sorted(sum(record["value"] for record in kernel["records"]) for kernel in kernels) == values
    assert {record["counter_id"]["handle"] for record in kernels[0]["records"]} == {counter["id"]["handle"]}
    assert not process["buffer_records"]["hip_api"]
    shown = perfetto.query(
        "out_results.pftrace",
        "SELECT value FROM counter JOIN counter_track t ON track_id = t.id WHERE name LIKE '%PMC SQ_WAVES' AND value",
    )
    assert sorted(value for (value,) in shown) == values


def test_a_derived_value_that_is_no_number_spoils_no_file():
    count("--pmc", "L2CacheHit", "GRBM_COUNT", "-f", "rocpd", "csv", "json", "pftrace")
    assert query("SELECT is_derived, expression FROM rocpd_info_pmc WHERE name = 'L2CacheHit'") == [(1, "TCC_HIT/0")]
    assert scalar("SELECT count(*) FROM counters_collection WHERE counter_name = 'GRBM_COUNT'") == 10
    json.loads(Path("out_results.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("options", "launches"),
    [
        (("--kernel-include-regex", r"demo::\w+<\d{3}>"), EVEN),
        (("--kernel-include-regex", "l", "--kernel-exclude-regex", "^void"), ODD),
        (("--kernel-include-regex", "^tiled$", "-T"), EVEN),
        (("--kernel-include-regex", r"^_Z5.*\.kd$", "-M"), ODD),
        (("--kernel-iteration-range", "1", "4-9"), [1, 2, 7, 8, 9, 10]),
        (("--kernel-iteration-range", "[1,[3-4]]", "--kernel-exclude-regex", "plain"), [2, 6, 8]),
    ],
)
def test_filters_choose_what_is_counted_and_remove_no_kernel(options, launches):
    count("--pmc", "GRBM_COUNT", *options)
    assert (counted(), kernel_count()) == ({"GRBM_COUNT": launches}, 10)


def test_a_filter_that_takes_too_many_steps_counts_nothing_and_says_so():
    done = count("--pmc", "GRBM_COUNT", "--kernel-exclude-regex", r"^(.|.|.|.|.|.|.|.|.|.|.|.)*[#@]")
    assert "some kernels were not counted: a regular expression takes too many steps" in done.stderr
    assert (counted(), kernel_count()) == ({}, 10)


def test_the_kernels_of_a_graph_are_counted():
    count("--pmc", "GRBM_COUNT", "--hip-trace", scene=("graphs", 4, 3))
    assert counted() == {"GRBM_COUNT": [1] * 7 + [2] * 6 + [3] * 3 + [4] * 3}
    assert scalar(f"SELECT count(*) FROM kernels WHERE {OURS} AND graph_exec_id") == 18


def test_passes_from_the_command_line_and_a_job_file():
    Path("job.yaml").write_text(
        "jobs:\n- {pmc: [TCC_HIT], kernel_include_regex: plain}\n"
        "- {pmc_groups: [[SQ_WAVES, TCC_HIT], [GRBM_COUNT, TCC_HIT]], pmc_group_interval: 3}\n"
    )
    count("--pmc", "SQ_WAVES", "-i", "job.yaml")
    assert [counted(f"pass_{number}/out_results.db") for number in (1, 2, 3)] == [
        {"SQ_WAVES": sorted(ODD + EVEN)},
        {"TCC_HIT": ODD},
        {"SQ_WAVES": [1, 2, 3, 7, 8, 9], "GRBM_COUNT": [4, 5, 6, 10], "TCC_HIT": sorted(ODD + EVEN)},
    ]


def test_rocprofv3s_variables():
    variables = {"COUNTER_COLLECTION": 1, "COUNTERS": "pmc: SQ_WAVES", "KERNEL_FILTER_RANGE": "[2-3]"}
    count(env=environment() | {f"ROCPROF_{name}": value for name, value in variables.items()})
    assert counted() == {"SQ_WAVES": [3, 4, 5, 6]}


def test_extra_counters_are_listed_and_counted():
    Path("more.yaml").write_text(DEFINITIONS)
    listing = weft("-L", env=environment()).stdout
    assert "gfx90a" in listing
    assert "Counter_Name : TCC_HIT\nDescription  : Hits\nBlock        : TCC\n" in listing
    assert "MINE" not in listing
    assert "Expression   : SQ_WAVES*2" in count("-L", "-E", "more.yaml", "--pmc", "MINE").stdout
    assert counted() == {"MINE": sorted(ODD + EVEN)}


@pytest.mark.parametrize(
    ("options", "file", "message"),
    [
        ("--pmc SQ_WAVE", "", "gfx90a has no counter 'SQ_WAVE'; did you mean SQ_WAVES or SQ_WAVES_LT_16?"),
        ("--pmc TCC_HIT --pmc tcc_hit", "", "did you mean TCC_HIT?"),
        ("--pmc MINE", "", "no counter 'MINE'; weft -L lists them"),
        ("--pmc ,", "", "at least one counter"),
        ("--pmc MINE -E missing.yaml", "", "missing.yaml: cannot read it"),
        ("--pmc MINE -E in.yaml", "", "in.yaml: it defines no counters"),
        ("--pmc MINE -E in.yaml", "a: [", "in.yaml: line"),
        ("--pmc MINE -E in.yaml", "a: b", "with the extra ones; check their file"),
        ("--pmc SQ_WAVES --kernel-iteration-range 0-2", "", "count from 1"),
        ("--pmc SQ_WAVES --kernel-iteration-range 5-2", "", "not a list of launches"),
        ("-i in.yaml", "jobs: [{pmc: SQ_WAVES, pmc_groups: [[TCC_HIT]]}]", "mutually exclusive"),
    ],
)
def test_what_is_wrong_is_refused_before_anything_runs(options, file, message):
    Path("in.yaml").write_text(file)
    done = count(*options.split(), status=2)
    (line,) = done.stderr.splitlines()
    assert message in line
    assert (done.stdout, list(Path().rglob("*.db"))) == ("", [])


@pytest.mark.parametrize(
    ("options", "version", "change", "message"),
    [
        ("--rocm-root nowhere", (1, 0), {}, "librocprofiler-sdk.so was not found; install"),
        ("", (2, 0), {}, "but not this 2.0"),
        ("", (0, 4), {}, "but not this 0.4"),
        ("", (1, 0), {"STAND_IN_IS_BUSY": 1}, "is another profiler counting"),
        ("", (1, 0), {"LD_PRELOAD": BUILD / "tests/librig.so"}, "did not start rocprofiler-sdk"),
        ("SQ_WAVES_LT_16 TCC_HIT GRBM_COUNT", (1, 0), {}, "split them among several --pmc"),
    ],
)
def test_without_counters_the_program_runs_on_and_the_rest_is_traced(options, version, change, message):
    (line,) = warnings(count("--pmc", "SQ_WAVES", *options.split(), env=environment(version) | change))
    assert message in line
    assert (counted(), kernel_count()) == ({}, 10)


def test_doctor_finds_the_sdk():
    assert "librocprofiler-sdk.so has counters" in weft("doctor", env=environment()).stdout


def test_the_sdk_is_loaded_only_for_counters():
    def loads(*options):
        return "librocprofiler-sdk" in count(*options, env=environment() | {"LD_DEBUG": "files"}).stderr

    assert (loads("--sys-trace"), loads("--pmc", "SQ_WAVES")) == (False, True)


@pytest.mark.parametrize(("option", "status"), [("--pmc=SQ_WAVES", 2), ("-L", 1)])
def test_other_vendors_devices_get_the_name_of_their_tool(option, status):
    machine = build("nvidia_machine.c", "-shared", "-fPIC")
    env = {"LD_PRELOAD": machine, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    done = weft(option, "--", "echo", "ran", env=env, status=status)
    assert (done.stdout, "Nsight Compute (ncu)" in done.stderr) == ("", True)
