# shellcheck shell=bash disable=SC2034
# What the test scripts share. They print TAP, and the reason of a failure on standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
log=$scratch/log
test_count=0
failure_count=0

# check NAME COMMAND...: one test, which fails at the first command inside it that does.
check() {
    local name=${1//#/} status
    shift
    set +e
    (
        set -eE
        trap 'echo "status $? at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
        "$@"
    ) >"$log" 2>&1
    status=$?
    set -e
    if ((status == 0)); then
        echo "ok $((++test_count)) - $name"
    else
        echo "not ok $((++test_count)) - $name"
        failure_count=$((failure_count + 1))
        { echo "FAILED: $name" && tail -n 25 "$log" | sed 's/^/    /'; } >&2
    fi
}

# skip NAME REASON
skip() {
    echo "ok $((++test_count)) - ${1//#/} # SKIP $2"
}

finish() {
    echo "1..$test_count"
    ((failure_count == 0))
}

# block_with PAGE TEXT: the first code block of a page that holds the text.
block_with() {
    awk -v wanted="$2" '
    /^```/ { if (is_in && index(block, wanted)) { printf "%s", block; found = 1; exit } is_in = !is_in; block = ""; next }
    is_in { block = block $0 "\n" }
    END { exit !found }' "$root/$1"
}

# make_ports FOLDER: as /sys/class/infiniband, with one idle port.
make_ports() {
    local port=$1/mlx5_0/ports/1
    mkdir -p "$port/counters"
    echo '4: ACTIVE' >"$port/state"
    echo '400 Gb/sec (4X NDR)' >"$port/rate"
    echo 0 | tee "$port/counters/port_xmit_data" >"$port/counters/port_rcv_data"
}
