# shellcheck shell=bash

c_files() {
    find include src tests tools -name '*.[ch]' | sort
}

format_sources() {
    require_packages "${LINT_PACKAGES[@]}"
    c_files | xargs clang-format -i
}

check_format() {
    echo '== clang-format'
    clang-format --dry-run --Werror "$@"
}

# tidy FILE...: becomes the process that runs clang-tidy, so call it in a subshell. It has the lowest
# priority, to take only the time that builds and tests leave.
tidy() {
    GLIBC_TUNABLES=$HUGE_PAGES exec nice -n 19 xargs -r -P "$(nproc)" -n 2 clang-tidy --quiet -p build-sanitized \
        < <(printf '%s\n' "$@" | grep '\.c$') 2> >(grep -v 'warnings\? generated' >&2)
}

# lint FILE...
lint() {
    require_packages "${LINT_PACKAGES[@]}"
    configure_sanitized
    check_format "$@"
    echo '== clang-tidy'
    (tidy "$@")
}

lint_scripts() {
    echo '== eslint'
    # A Node.js that is not Debian's own does not look there for Debian's modules.
    NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 src/page/script
    echo '== shellcheck'
    find dev .ci/run src tools tests \( -name '*.sh' -o -name '*.bash' -o -name dev -o -name run \) \
        -type f -print0 | xargs -0 shellcheck --external-sources
    echo '== flake8'
    "$PYTHON" -m flake8 examples python tests
    echo '== mypy'
    "$PYTHON" -m mypy --no-error-summary
}

lint_project() {
    local files
    mapfile -t files < <(c_files)
    lint "${files[@]}"
    lint_scripts
}

passed=0
failed=0
skipped=0

# count_results REPORT STATUS: adds a TAP report to the totals.
count_results() {
    local skips failures passes
    skips=$(grep -c '^ok .*# SKIP' "$1" || true)
    failures=$(grep -c '^not ok' "$1" || true)
    passes=$(grep -c '^ok' "$1" || true)
    if ((failures == 0 && ($2 != 0 || passes == 0))); then failures=1; fi
    passed=$((passed + passes - skips))
    failed=$((failed + failures))
    skipped=$((skipped + skips))
    grep '^ok .*# SKIP' "$1" | sed 's/.*# SKIP */skipped: /' | sort | uniq -c || true
}

# run_tests FOLDER FLAG...: Criterion's.
run_tests() {
    local report=$1/tests.tap status=0
    : >"$report"
    ASAN_OPTIONS=quarantine_size_mb=8 "$1/tests/stepsim-tests" "--tap=$report" "${@:2}" 2>&1 |
        tee "$1/tests.log" || status=$?
    # A leak is reported as a test's process ends, which Criterion does not count.
    if grep -q LeakSanitizer "$1/tests.log"; then status=1; fi
    # Criterion reports what a filter leaves out as skipped.
    sed -i '/# SKIP test was skipped$/d' "$report"
    count_results "$report" "$status"
}

# run_python_tests FOLDER: the package as it is in the checkout, over the library of that build.
run_python_tests() {
    local report=$1/python.log status=0
    PATH=$PWD/$1:$PATH PYTHONPATH=$PWD/python STEPSIM_LIBRARY=$PWD/$1/libstepsim.so \
        "$PYTHON" -B -m pytest -q -rA -p no:cacheprovider --tb=short --show-capture=no tests/python \
        >"$report" 2>&1 || status=$?
    if ((status != 0)); then grep -v '^PASSED ' "$report"; fi
    sed -n 's/^PASSED /ok /p; s/^\(FAILED\|ERROR\) /not ok /p' "$report" >"$1/python.tap"
    count_results "$1/python.tap" "$status"
}

# run_test_script NAME ARGUMENT...: one of tests/install/.
run_test_script() {
    local report=build-strict/$1.tap status=0
    "tests/install/$1.sh" "${@:2}" >"$report" || status=$?
    count_results "$report" "$status"
}

stage() {
    echo "== $1 (at $SECONDS s)"
}

run_every_test() {
    stage 'tests, built with warnings as errors'
    build_all build-strict
    # The slowest, in a browser or over many sweeps, run once: under the sanitizers.
    run_tests build-strict --filter '!(*_page|small_screens|search|bound|megatron)/*'
    stage 'the Python package'
    run_python_tests build-strict
    stage 'the commands of the manual'
    run_test_script docs build-strict/stepsim
    stage 'the packages, and each way to install them'
    run_test_script installs
    stage 'tests under ASan and UBSan'
    build_all build-sanitized
    run_tests build-sanitized
    stage 'the threads under TSan'
    if check_races; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
    stage 'fuzz targets, briefly'
    local target
    for target in $(fuzz_targets); do
        if fuzz_briefly "$target"; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
    done
}

check_everything() {
    require_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${LINT_PACKAGES[@]}" \
        "${DIST_PACKAGES[@]}" "${INSTALL_TEST_PACKAGES[@]}" "${PYTHON_TEST_PACKAGES[@]}"
    share_objects
    local files
    mapfile -t files < <(c_files)
    check_format "${files[@]}"
    configure_sanitized
    tidy "${files[@]}" >build-sanitized/tidy.log 2>&1 &
    local tidy_id=$!
    # shellcheck disable=SC2064
    trap "kill $tidy_id 2>/dev/null || true" EXIT
    lint_scripts
    configure_strict
    run_every_test
    stage 'clang-tidy, which has been running beside the tests'
    if wait "$tidy_id"; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
    trap - EXIT
    cat build-sanitized/tidy.log
    if ((skipped > 0)); then echo "$skipped tests were skipped"; fi
    echo "$passed passed, $failed failed"
    ((failed == 0))
}

# The recorder and the stand-in for NCCL need no library, so they are built alone.
check_recorder_races() {
    local out=$PWD/build-recorder-threads flags=(-O1 -g -fsanitize=thread) replay
    rm -rf "$out" && mkdir "$out" &&
        clang "${flags[@]}" -Isrc -shared -fPIC -Wl,-z,nodelete -o "$out/recorder.so" src/recorder/*.c &&
        build_stand_in clang "$out" "${flags[@]}" || return
    for replay in '--gpus 4 --table 4 --pace 0 --steps 500' '--gpus 4 --pace 0 --steps 500 --finalize 0' \
        '--gpus 2 --late 1' '--gpus 4 --hung 1' late-children fork full-disk 'plain --steps 40000'; do
        # shellcheck disable=SC2086
        TSAN_OPTIONS='halt_on_error=1 atexit_sleep_ms=0' NCCL_PROFILER_PLUGIN=$out/recorder.so \
            STEPSIM_RECORD_DIR=$out/calls STEPSIM_RECORD_INTERVAL_MS=10 STEPSIM_RECORD_MAX_MB=1 \
            quietly "$out/nccl-stand-in" $replay || return
    done
}

# watched PROGRAM ARGUMENT...: one of build-threads/, which ends at its first race.
watched() {
    # GLib's own allocator takes locks that the sanitizer cannot see.
    quietly env G_SLICE=always-malloc TSAN_OPTIONS='halt_on_error=1 atexit_sleep_ms=0' \
        LD_PRELOAD=build-threads/tests/support/libvisible-locks.so "build-threads/$1" "${@:2}"
}

# Sweeps, fits and readers on their own threads, and several callers of the library at once.
check_library_races() {
    local small=(--global-batch 32 --seq 1024 --micro-batch 1 --recompute none --zero 1 --jobs 4)
    # Without optimisation it builds in half the time, and these jobs are small.
    CC=clang configure build-threads --buildtype=plain -Dc_args=-gline-tables-only -Db_sanitize=thread \
        -Db_lundef=false -Db_lto=false -Dtests=disabled &&
        build_all build-threads stepsim tests/{api/threaded-client,support/libvisible-locks.so} &&
        watched tests/api/threaded-client &&
        watched stepsim sweep --model mixtral-8x7b --gpus 32,64 --comm fitted,nccl "${small[@]}" &&
        watched stepsim sweep --model llama3-8b --gpus 32 --set nodes_per_leaf=2 \
            --set oversubscription=4 "${small[@]}" &&
        watched stepsim sweep workloads/*.txt --cluster dgx-h100,p5 --busbw 50,200 --jobs 4 &&
        watched stepsim calibrate tests/fuzz/seeds/measured/nccl-tests.log -o build-threads/ours.ini &&
        watched stepsim compare results/measured/recent-runs.csv
}

check_races() {
    require_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    check_recorder_races && check_library_races && echo 'No race found'
}
