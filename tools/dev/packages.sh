# shellcheck shell=bash disable=SC2034
# What each chore needs, as "DEBIAN-PACKAGE KIND NAME"; is_present has the kinds.

BUILD_PACKAGES=(
    'build-essential program cc'
    'meson program meson'
    'ninja-build program ninja'
    'pkg-config program pkg-config'
    'libglib2.0-dev library glib-2.0'
    'libjson-c-dev library json-c'
    'libcminpack-dev library cminpack'
    'libyaml-dev library yaml-0.1'
    'zlib1g-dev library zlib'
    'libev-dev header ev.h'
    'libncurses-dev library ncursesw'
)
TEST_PACKAGES=(
    'libcriterion-dev library criterion'
    'libsimgrid-dev library simgrid'
    'clang program clang'
    'parallel program parallel'
    'tmux program tmux'
    'man-db program man'
    'chromium program chromium'
    'libclang-rt-dev clang-runtime fuzzer'
)
DIST_PACKAGES=(
    'dpkg-dev program dpkg-shlibdeps'
)
INSTALL_TEST_PACKAGES=(
    'ccache program ccache'
    'git program git'
    'bsdutils program script'
)
LINT_PACKAGES=(
    'clang-format program clang-format'
    'clang-tidy program clang-tidy'
    'eslint program eslint'
    'shellcheck program shellcheck'
)
BENCH_PACKAGES=(
    'valgrind program valgrind'
    'time program /usr/bin/time'
)

is_present() {
    case $1 in
    program) command -v "$2" ;;
    library) pkg-config --exists "$2" ;;
    header) echo "#include <$2>" | cc -E -x c - ;;
    clang-runtime)
        echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
            clang "-fsanitize=$2" -x c - -o /dev/null
        ;;
    esac >/dev/null 2>&1
}

apt_get() {
    local as_root=()
    if ((EUID != 0)); then as_root=(sudo); fi
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" >&2
}

require_packages() {
    local entry package kind name missing=()
    for entry in "$@"; do
        read -r package kind name <<<"$entry"
        is_present "$kind" "$name" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if ! is_present program apt-get || { ((EUID != 0)) && ! is_present program sudo; }; then
        echo "Please install these (by their Debian names) and try again: ${missing[*]}" >&2
        exit 1
    fi
    echo "Installing ${missing[*]}" >&2
    apt_get update
    local installable=()
    for package in "${missing[@]}"; do
        # Older releases ship clang's runtime with clang itself.
        if [[ $package != libclang-rt-dev ]] || apt-cache show "$package" >/dev/null 2>&1; then
            installable+=("$package")
        fi
    done
    apt_get install -y --no-install-recommends "${installable[@]}"
}
