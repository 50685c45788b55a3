# shellcheck shell=bash

c_files() {
    find src tests tools -name '*.[ch]' | sort
}

format_sources() {
    require_packages "${LINT_PACKAGES[@]}"
    c_files | xargs clang-format -i
}

# lint FILE...
lint() {
    require_packages "${LINT_PACKAGES[@]}"
    configure_sanitized
    echo '== clang-format'
    clang-format --dry-run --Werror "$@"
    echo '== clang-tidy'
    printf '%s\n' "$@" | grep '\.c$' |
        xargs -P "$(nproc)" -n 4 clang-tidy --quiet -p build-sanitized 2> >(
            grep -v 'warnings\? generated' >&2
        )
}

lint_scripts() {
    echo '== eslint'
    # A Node.js that is not Debian's own does not look there for Debian's modules.
    NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 src/page/script
}

lint_project() {
    local files
    mapfile -t files < <(c_files)
    lint "${files[@]}"
    lint_scripts
    echo '== shellcheck'
    find dev .ci/run tools tests \( -name '*.sh' -o -name dev -o -name run \) -type f -print0 |
        xargs -0 shellcheck --external-sources
}

passed=0
failed=0
skipped=0

# run_tests FOLDER: runs Criterion, and adds its counts to the totals.
run_tests() {
    local report=$1/tests.tap status=0
    rm -f "$report"
    "$1/tests/stepsim-tests" "--tap=$report" || status=$?
    local skips failures
    skips=$(grep -c '^ok .*# SKIP' "$report" || true)
    failures=$(grep -c '^not ok' "$report" || true)
    if ((status != 0 && failures == 0)); then failures=1; fi
    passed=$((passed + $(grep -c '^ok' "$report" || true) - skips))
    failed=$((failed + failures))
    skipped=$((skipped + skips))
    grep '^ok .*# SKIP' "$report" | sed 's/.*# SKIP */skipped: /' | sort | uniq -c || true
}

check_everything() {
    lint_project
    echo '== tests, built with warnings as errors'
    configure_strict
    quietly ninja -C build-strict
    run_tests build-strict
    echo '== tests under ASan and UBSan'
    quietly ninja -C build-sanitized
    run_tests build-sanitized
    echo '== fuzz targets, briefly'
    local target
    for target in $(fuzz_targets); do
        if fuzz_briefly "$target"; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
    done
    if ((skipped > 0)); then echo "$skipped tests were skipped"; fi
    echo "$passed passed, $failed failed"
    ((failed == 0))
}

check_races() {
    require_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    CC=clang configure build-threads --buildtype=debugoptimized -Db_sanitize=thread \
        -Db_lundef=false -Db_lto=false
    quietly ninja -C build-threads stepsim
    # GLib's own allocator takes locks that the sanitizer cannot see.
    export G_SLICE=always-malloc
    quietly build-threads/stepsim sweep --model mixtral-8x7b --gpus 32,64 --global-batch 64 \
        --seq 1024 --comm fitted,nccl --jobs 4
    quietly build-threads/stepsim sweep workloads/*.txt --cluster dgx-h100,p5 --busbw 50,200 --jobs 4
    echo 'No race found'
}
