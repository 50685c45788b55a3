# shellcheck shell=bash

# quietly COMMAND...: shows the output only if the command fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# configure FOLDER OPTION...
configure() {
    local folder=$1
    shift
    if [[ -f $folder/build.ninja ]]; then
        quietly meson configure "$folder" "$@"
        # So that clang-tidy knows the flags of a file that was added since.
        quietly ninja -C "$folder" build.ninja
    else
        quietly meson setup "$folder" "$@"
    fi
}

# In a virtual machine, a compiler otherwise spends a quarter of its time on page faults.
HUGE_PAGES=glibc.malloc.hugetlb=1

# build_all FOLDER [TARGET...]
build_all() {
    GLIBC_TUNABLES=$HUGE_PAGES quietly ninja -C "$@"
}

# build_release [TARGET...]: the program and its recorder, and any other targets.
# shellcheck disable=SC2120
build_release() {
    require_packages "${BUILD_PACKAGES[@]}"
    echo 'Building build/stepsim'
    configure build --buildtype=release
    quietly ninja -C build stepsim libnccl-profiler-stepsim.so "$@"
}

# build_stand_in COMPILER FOLDER FLAG...: the stand-in for NCCL, without Meson.
build_stand_in() {
    "$1" "${@:3}" -pthread -o "$2/nccl-stand-in" tests/recorder/{job,nccl,pitfalls,stand_in}.c -ldl
}

write_command_reference() {
    build_release
    build/stepsim help --markdown >build/commands.md
    mv build/commands.md docs/commands.md
    echo 'Wrote docs/commands.md'
}

STRICT_OPTIONS=(--buildtype=release --werror -Db_lto=false)

# share_objects: Meson compiles through ccache where that is installed. This cache is the project's own.
share_objects() {
    export CCACHE_DIR=$PWD/.cache/ccache CCACHE_MAXSIZE=500M
    # So that a miss does not preprocess twice, and a file that was just unpacked can be a hit.
    export CCACHE_DEPEND=1 CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime,locale
}

configure_strict() {
    require_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    configure build-strict "${STRICT_OPTIONS[@]}" -Dtests=enabled
}

# configure_instrumented FOLDER FLAGS: ASan and UBSan, with the fuzz targets.
configure_instrumented() {
    require_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    CC=clang configure "$1" --buildtype=plain --werror \
        -Dtests=enabled -Dfuzz=true -Db_sanitize=address,undefined -Db_lundef=false -Db_lto=false \
        "-Dc_args=-O1 -gline-tables-only -fsanitize=float-cast-overflow -fno-sanitize-recover=all $2"
}

# Tracing comparisons helps only a long fuzzing, and doubles the time of the tests.
configure_sanitized() {
    configure_instrumented build-sanitized -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls
}

# run_study fit|validate [WHAT...]: constants are compiled in, so each part builds anew.
run_study() {
    local chore=${1/validate/report} part parts=("${@:2}")
    if ((${#parts[@]} == 0)); then
        parts=(collectives kernels training ranges)
        # The network has no constant to fit.
        if [[ $chore == report ]]; then parts+=(network); fi
    fi
    for part in "${parts[@]}"; do
        build_release tools/study/stepsim-study
        echo "Running $chore-$part"
        build/tools/study/stepsim-study "$chore-$part"
    done
}
