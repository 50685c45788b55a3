# shellcheck shell=bash disable=SC2034
# What each chore needs, as "DEBIAN-PACKAGE KIND NAME"; is_present has the kinds.

# Debian's own, which sees Debian's modules.
PYTHON=${PYTHON:-/usr/bin/python3}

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
    'patchelf program patchelf'
    'python3-mesonpy module mesonpy'
    'python3-pip module pip'
    'python3-wheel module wheel'
)
INSTALL_TEST_PACKAGES=(
    'ccache program ccache'
    'git program git'
    'bsdutils program script'
    'python3-venv module ensurepip'
)
PYTHON_TEST_PACKAGES=(
    'python3-pytest module pytest'
    'python3-pandas module pandas'
    'python3-matplotlib module matplotlib'
    'locales file /usr/share/i18n/locales/de_DE'
)
LINT_PACKAGES=(
    'clang-format program clang-format'
    'clang-tidy program clang-tidy'
    'eslint program eslint'
    'shellcheck program shellcheck'
    'flake8 module flake8'
    'mypy module mypy'
)
BENCH_PACKAGES=(
    'valgrind program valgrind'
    'time program /usr/bin/time'
    'python3 module ctypes'
)

is_present() {
    case $1 in
    program) command -v "$2" ;;
    library) pkg-config --exists "$2" ;;
    file) [[ -e $2 ]] ;;
    module) "$PYTHON" -c "import importlib.util as u; assert u.find_spec('$2')" ;;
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
