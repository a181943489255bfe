"""Each MPI's launcher, kept to this machine's loopback and to shared memory, and an application to launch."""

import os

from . import PROGRAMS, run

LAUNCHERS = {
    "openmpi": "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader"
    " --mca oob_tcp_if_include lo",
    "mpich": "env UCX_TLS=self,sm mpiexec.hydra -launcher fork -hosts 127.0.0.1 -iface lo",
}


def launch(mpi, ranks, *command, env=None, **options):
    # Both libraries leave memory behind.
    leaks = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}
    return run(*LAUNCHERS[mpi].split(), "-n", ranks, *command, env=leaks | (env or {}), **options)


def melt(side: int, steps: int) -> tuple[object, ...]:
    """The command for LAMMPS, on 4 * side ** 3 atoms."""
    return ("lmp", "-in", PROGRAMS / "melt.lammps", "-var", "side", side, "-var", "steps", steps, "-log", "none")
