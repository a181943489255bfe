#!/bin/bash
# usage: lttng_record.sh FOLDER COMMAND...
# Traces a command with a session daemon of its own, and prints the nanoseconds from its start to a finished trace.
#
# LTTNG_HOME alone is not enough: programs and clients also look for the system's daemon, and root's daemon is the
# system's. So all runs as an ordinary user, in namespaces that hide the system's and end with this script.
set -euo pipefail

case ${LTTNG_RECORD_STAGE:-outside} in
outside)
    LTTNG_RECORD_STAGE=root exec unshare --map-root-user --mount --net --ipc --pid --fork --kill-child "$0" "$@"
    ;;
root)
    mount -t tmpfs none /run
    mount -t tmpfs none /dev/shm
    LTTNG_RECORD_STAGE=user exec unshare --map-user=1 --map-group=1 "$0" "$@"
    ;;
esac

export LTTNG_HOME=/run/home LTTNG_UST_ALLOW_BLOCKING=1
mkdir "$LTTNG_HOME"
{
    lttng-sessiond --daemonize --no-kernel
    lttng --no-sessiond create ranges --output "$1"
    # Room for a whole run, and waiting rather than loss if that is not enough.
    lttng enable-channel --userspace --subbuf-size 4M --num-subbuf 8 --blocking-timeout inf channel
    lttng add-context --userspace --channel channel --type vtid
    lttng enable-event --userspace --channel channel 'ranges:*'
    lttng start
} >&2
start=$(date +%s%N)
"${@:2}"
lttng destroy >&2
echo "recording_ns=$(($(date +%s%N) - start))"
