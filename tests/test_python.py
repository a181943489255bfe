"""The Python package and the compatibility modules, as a program under weft uses them."""

import json
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from support import BUILD, COMPAT, query, run, scalar, trace, weft

PACKAGE = {"PYTHONPATH": BUILD / "lib/weft/python"}
AMD_MODULES = {"PYTHONPATH": COMPAT}


def program(text):
    Path("app.py").write_text(f"import gc, weft\ngc.disable()\n{dedent(text)}")
    return sys.executable, "-B", "app.py"


def traced(text, **options):
    """Also checks that the program prints the same without weft."""
    command = program(text)
    done = trace(*command, env=PACKAGE, **options)
    assert done.stdout == run(*command, env=PACKAGE).stdout
    return done.stdout


def family():
    """Each range but the collections, with its parent, in order of their start."""
    return query(
        "SELECT R.name, P.name FROM regions R LEFT JOIN regions P ON P.stack_id = R.parent_stack_id AND P.guid = R.guid"
        " WHERE R.name NOT LIKE 'gc %' ORDER BY R.start"
    )


def story():
    """Beginnings, ends and marks in order of time."""
    assert scalar("SELECT count(*) FROM regions WHERE json_extract(extdata, '$.unfinished')") == 0
    rows = query(
        "SELECT '+' || name, start FROM regions UNION ALL SELECT '-' || name, end FROM regions UNION ALL"
        " SELECT json_extract(extdata, '$.message'), timestamp FROM samples ORDER BY 2"
    )
    return " ".join(text for text, _ in rows if text[1:4] != "gc ")


def test_blocks_and_decorated_functions_nest_and_end_with_an_exception():
    printed = traced("""
        class Model:
            @weft.range
            def step(self, n, scale=1):
                "One step."
                return self.fail() if n < 0 else n * scale

            @weft.range("failing")
            @staticmethod
            def fail():
                raise KeyboardInterrupt

        with weft.range("outer"):
            print(Model().step(2, scale=3), Model.step.__doc__)
            try:
                Model().step(-1)
            except KeyboardInterrupt:
                weft.mark("caught")
        weft.range()(len)("")
    """)
    assert printed == "6 One step.\n"
    assert story() == "+outer +Model.step -Model.step +Model.step +failing -failing -Model.step caught -outer +len -len"
    assert family()[1:] == [("Model.step", "outer")] * 2 + [("failing", "Model.step"), ("len", None)]


def test_threads_share_one_range():
    traced("""
        import threading
        shared, barrier = weft.range("shared"), threading.Barrier(4)
        def work(depth):
            with shared:
                barrier.wait()
                if depth:
                    work(depth - 1)
        threads = [threading.Thread(target=work, args=(2,)) for _ in range(4)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
    """)
    assert story().count("-shared") == 12
    assert (
        query("SELECT count(*), count(nullif(parent_stack_id, 0)) FROM regions WHERE name = 'shared' GROUP BY tid")
        == [(3, 2)] * 4
    )


@pytest.mark.parametrize(
    "enter", ["with span:", "with contextlib.ExitStack() as stack:\n    stack.enter_context(span)"]
)
def test_coroutines_that_overlap_each_end_their_own_range(enter):
    first, _, second = enter.partition("\n")
    traced(f"""
        import asyncio, contextlib
        async def request(span, turns):
            {first}
            {second}
                for _ in range(turns):
                    await asyncio.sleep(0)
        async def main():
            await asyncio.gather(*(request(weft.range(name), turns) for name, turns in zip("abc", (2, 1, 3))))
        asyncio.run(main())
    """)
    assert story() == "+a +b +c -b -a -c"


def test_coroutines_that_share_a_range_keep_their_own_times():
    traced("""
        import asyncio
        shared = weft.range("shared")
        async def request(name, turns):
            with shared:
                weft.mark(name)
                for _ in range(turns):
                    await asyncio.sleep(0)
        async def main():
            await asyncio.gather(request("a", 1), request("b", 2))
        asyncio.run(main())
    """)
    (first_end,), (second_end,) = query("SELECT end FROM regions WHERE name = 'shared' ORDER BY start")
    assert first_end < second_end


def test_a_generator_may_go_on_in_another_thread_or_be_dropped():
    traced("""
        import threading
        def tokens(name):
            with weft.range(name):
                yield
        moved, dropped = tokens("moved"), tokens("dropped")
        with weft.range("first"):
            next(moved), next(dropped)
        with weft.range("second"):
            thread = threading.Thread(target=list, args=(moved,))
            thread.start(), thread.join()
            del dropped
    """)
    assert story() == "+first +moved +dropped -first +second -moved -dropped -second"


def test_decorated_generators_and_coroutines_stay_what_they_are():
    printed = traced("""
        import asyncio, inspect
        @weft.range
        def echo():
            return (yield 1)
        @weft.range
        async def stream():
            try:
                yield (yield 1)
            except ValueError:
                yield "caught"
            finally:
                weft.mark("closed")
        @weft.range
        async def main():
            items = stream()
            print(await anext(items), await items.asend(2), await items.athrow(ValueError()))
            await items.aclose()
            print([item async for item in stream()])
        print(inspect.isgeneratorfunction(echo), inspect.isasyncgenfunction(stream), inspect.iscoroutinefunction(main))
        asyncio.run(main())
        generator = echo()
        next(generator)
        try:
            generator.send(5)
        except StopIteration as stop:
            print(stop.value)
    """)
    assert printed == "True True True\n1 2 caught\n[1, None]\n5\n"
    assert story() == "+main +stream closed -stream +stream closed -stream -main +echo -echo"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_get_ranges_and_decorated_functions(method):
    traced(f"""
        import multiprocessing
        @weft.range
        def work(span):
            with span:
                pass
        if __name__ == "__main__":
            with weft.range("parent"):
                worker = multiprocessing.get_context("{method}").Process(target=work, args=(weft.range("sent"),))
                worker.start(), worker.join()
    """)
    weft("merge", "-d", "all", "-o", "all", ".")
    names = query("SELECT name FROM regions WHERE name NOT LIKE 'gc %' ORDER BY start", database="all/all.db")
    assert names == [("parent",), ("work",), ("sent",)]


def test_any_text_is_a_name_and_nothing_else_is():
    printed = traced(r"""
        for name in ("naïve 'λ'", "nul\0inside", "lone\udc80", 5, b"bytes", int):
            try:
                with weft.range(name):
                    pass
            except TypeError:
                print("refused", name)
    """)
    assert printed == "refused 5\nrefused b'bytes'\nrefused <class 'int'>\n"
    assert [name for name, _ in family()] == ["naïve 'λ'", r"nul\x00inside", r"lone\udc80"]


def test_pause_and_resume():
    traced("""
        for name, switch in (("hidden", weft.pause), ("shown", weft.resume)):
            switch()
            with weft.range(name):
                pass
    """)
    assert [name for name, _ in family() if not name.startswith("roctx")] == ["shown"]


def test_collections_get_ranges_only_under_weft():
    command = program("""
        with weft.range("request"):
            gc.collect()
        print(weft.is_traced(), len(gc.callbacks), weft.range(len) is not len, weft.snapshot())
    """)
    assert run(*command, env=PACKAGE).stdout == "False 0 False False\n"
    assert trace(*command, env=PACKAGE, options=["--kernel-trace"]).stdout == "False 0 False False\n"
    assert trace(*command, env=PACKAGE).stdout == "True 1 True False\n"
    assert story() == "+request -request"
    inside = "SELECT name FROM regions WHERE parent_stack_id = (SELECT stack_id FROM regions WHERE name = 'request')"
    assert query(inside) == [("gc generation 2",)]


def test_a_snapshot_from_inside():
    command = program("""
        with weft.range("spike"):
            pass
        print(weft.snapshot())
    """)
    assert weft("--marker-trace", "--keep-last", "4M", "-d", "run", "--", *command, env=PACKAGE).stdout == "True\n"
    assert opened("'run/snapshot_1'") == [["spike", 1]]


def opened(arguments):
    sql = "SELECT name, count(*) FROM regions WHERE name NOT LIKE 'gc %' GROUP BY name"
    text = f"import json, pathlib, weft; print(json.dumps(weft.open({arguments}).execute({sql!r}).fetchall()))"
    Path("scratch").mkdir(exist_ok=True)
    done = run(sys.executable, "-B", "-c", text, env=PACKAGE | {"TMPDIR": "scratch", "PATH": ""})
    assert not list(Path("scratch").iterdir())
    return json.loads(done.stdout)


def test_open_reads_any_inputs():
    command = program("with weft.range('step'): pass")
    for folder, kind in (("a b?", "rocpd"), ("-b", "rocpd"), ("c", "json")):
        weft("--marker-trace", "-f", kind, "-d", f"./{folder}", "-o", "out", "--", *command, env=PACKAGE)
    assert opened("pathlib.Path('a b?/out_results.db')") == [["step", 1]]
    assert opened("'-b', 'c/out_results.json'") == [["step", 2]]
    assert opened("pathlib.Path().glob('*/out_results.*')") == [["step", 3]]


def test_open_names_the_file_that_it_cannot_read():
    traced("with weft.range('step'): pass")
    Path("cut.db").write_bytes(Path("out_results.db").read_bytes()[:-5000])
    Path("notes.db").write_text("not a trace")
    for name in ("cut.db", "notes.db", "missing.db"):
        done = run(*program(f"weft.open('{name}')"), env=PACKAGE, status=1)
        assert "TraceError" in done.stderr.splitlines()[-1]
        assert name in done.stderr.splitlines()[-1]


def test_open_warns_of_what_a_trace_has_lost():
    traced("with weft.range('step'): pass")
    table = scalar("SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'weft_loss%'")
    run("sqlite3", "out_results.db", f"INSERT INTO {table} (cause, count) VALUES ('the disk was full', 7)")
    warned = run(*program("weft.open('out_results.db')"), env=PACKAGE).stderr
    assert "UserWarning" in warned
    assert "the disk was full" in warned


def test_amds_roctx_module():
    Path("app.py").write_text(
        dedent("""
        import threading, roctx
        from roctx.context_decorators import RoctxProfiler, RoctxRange
        roctx.profilerPause()
        roctx.mark("hidden")
        @RoctxProfiler()
        @RoctxRange("decorated")
        def work():
            started = roctx.rangeStart("started")
            with RoctxRange("block") as depth:
                roctx.mark("mark"), roctx.mark(None), roctx.rangeStop(started)
            print(started, depth, roctx.rangePush("pushed"), roctx.rangePop())
        work()
        print(roctx.rangePop(), roctx.getThreadId() == threading.get_native_id())
        print(roctx.nameOsThread("main"), roctx.nameHipDevice("gpu", 0))
        """)
    )
    command = (sys.executable, "-B", "app.py")
    assert trace(*command, env=AMD_MODULES).stdout == run(*command, env=AMD_MODULES).stdout == "1 1 1 1\n-1 True\n0 0\n"
    own = [word for word in story().split() if "roctx" not in word]
    assert " ".join(own) == "+decorated +started +block mark -started -block +pushed -pushed -decorated"


def test_rocpd_as_a_module():
    traced("with weft.range('step'): pass")
    rocpd = (sys.executable, "-B", "-m", "rocpd")
    run(*rocpd, "convert", "-i", "out_results.db", "-f", "csv", "-d", "tables", env=AMD_MODULES)
    assert "step" in Path("tables/out_regions_trace.csv").read_text()
    run(*rocpd, "convert", "-i", "missing.db", "-f", "csv", env=AMD_MODULES, status=2)


def test_an_installation_has_the_package_and_hides_nothing_of_amds():
    run("cmake", "--install", BUILD, "--prefix", Path("first").resolve())
    prefix = Path("first").rename("moved").resolve()
    command = program("""
        import importlib.util
        with weft.range("step"):
            print(importlib.util.find_spec("roctx"), importlib.util.find_spec("rocpd"))
    """)
    done = run(
        prefix / "bin/weft",
        "--marker-trace",
        "-o",
        "out",
        "--",
        *command,
        env={"PYTHONPATH": prefix / "lib/weft/python"},
    )
    assert (done.stdout, story()) == ("None None\n", "+step -step")
