#!/usr/bin/env bash
# Installs stepsim in each of its ways, below a scratch folder, and uses it there.
set -euo pipefail
# shellcheck source=tests/install/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/support.sh"
cd "$root"
source tools/dev/packages.sh
source tools/dev/build.sh
source tools/dev/dist.sh
share_objects
export GIT_CONFIG_GLOBAL=/dev/null
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
version=$(project_version)
dist=$scratch/dist
portable=stepsim-$version-linux-$(uname -m)

can_hide=false
if unshare -rm mount -t tmpfs none "$root" 2>/dev/null; then can_hide=true; fi

# alone COMMAND...: with no environment. Everything is built from copies that are gone by now, and
# where the system allows it the checkout itself is hidden too.
alone() {
    local hide=()
    # shellcheck disable=SC2016
    if $can_hide; then hide=(unshare -rm sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$root"); fi
    "${hide[@]}" env -i PATH=/usr/bin:/bin "$@"
}

# does_its_job EXAMPLES COMMAND...: a workload file, a model and a sweep, from an empty folder.
does_its_job() {
    local examples=$1 job=(--model llama3-8b --gpus 16 --global-batch 16 --seq 4096)
    shift
    cd "$(mktemp -d -p "$scratch")"
    [[ $("$@" --version) == "stepsim $version" ]]
    "$@" run "$examples/workloads/example.txt" --out out >"$scratch/out"
    grep '^Step time' "$scratch/out"
    "$@" run "${job[@]}" --tp 2 >"$scratch/out"
    grep 'MFU' "$scratch/out"
    "$@" sweep "${job[@]}" --jobs 2 --emit megatron >"$scratch/out"
    grep -e '--global-batch-size 16' "$scratch/out"
}

# records_a_job PREFIX: the job has this machine's C library, and its environment as it was.
records_a_job() {
    alone "$1/bin/stepsim" record -o calls -- "$scratch/nccl-stand-in" plain
    grep -q ' whole$' calls/*.calls
    local outer=(LC_ALL=POSIX LD_PRELOAD=libm.so.6)
    diff <(alone "${outer[@]}" env | sort) \
        <(alone "${outer[@]}" "$1/bin/stepsim" record -o idle -- env |
            grep -v '^STEPSIM_RECORD_\|^NCCL_PROFILER_PLUGIN=' | sort)
}

# is_complete PREFIX
is_complete() {
    ls "$1"/share/{man/man1/stepsim.1*,bash-completion/completions/stepsim} \
        "$1"/share/{stepsim/sweeps/faster-nics.ini,doc/stepsim/{README.md,docs/install.md}}
    alone "$1/bin/stepsim" --help | grep -F "workloads/ is in $1/share/stepsim"
    does_its_job "$1/share/stepsim" alone "$1/bin/stepsim"
    [[ -s out/summary.json && -s out/report.html ]]
    records_a_job "$1"
}

# serves_a_client PREFIX: the manual's program builds by pkg-config alone, and agrees with the command.
serves_a_client() {
    local library
    library=$(find "$1" -name libstepsim.so)
    cd "$(mktemp -d -p "$scratch")"
    diff <(nm -D --defined-only "$library" | cut -d' ' -f3 | sort) \
        <(grep -o '^STEPSIM_API [^(]*' "$1/include/stepsim.h" | grep -o 'stepsim_.*' | sort)
    block_with docs/library.md 'int main' >step.c
    # The .deb's file names /usr, and it is not there.
    PKG_CONFIG_PATH=${library%/*}/pkgconfig pkg-config "--define-variable=prefix=${1// /\\ }" --cflags --libs stepsim |
        xargs cc -std=c99 -Wall -Wextra -Werror -pedantic step.c -o step
    alone "LD_LIBRARY_PATH=${library%/*}" ./step >from-c
    alone "$1/bin/stepsim" run --model llama3-8b --gpus 64 --global-batch 128 --seq 8192 \
        --format json | diff - from-c
}

# serves_python ENVIRONMENT: the README's job gives the command's own step, from an empty folder.
serves_python() {
    local job=(model=llama3-70b gpus=512 tp=4 pp=8 vpp=5 global-batch=1024 seq=8192)
    cd "$(mktemp -d -p "$scratch")"
    "$root/build-strict/stepsim" run "${job[@]/#/--}" --format json >expected.json
    alone "$1/bin/python" -c 'import json, sys, stepsim
assert stepsim.__file__.startswith(sys.prefix)
result = stepsim.run(**dict(word.split("=") for word in sys.argv[1:]))
assert result["step_us"] == json.load(open("expected.json"))["step_us"]' "${job[@]}"
    does_its_job "$(alone "$1/bin/stepsim" --help | sed -n 's/^workloads. is in //p')" alone "$1/bin/stepsim"
    alone "$1/bin/stepsim" record -o calls -- "$scratch/nccl-stand-in" plain
    grep -q ' whole$' calls/*.calls
}

# stands_in_for_simai EXAMPLES LINK
stands_in_for_simai() {
    cd "$(mktemp -d -p "$scratch")"
    alone "$2" -w "$1/workloads/example.txt" -g_p_s 8 -r example-
    [[ -s results/example-EndToEnd.csv ]]
}

# install_source FOLDER HOME OPTION...: by the manual's commands, as on a machine with no Criterion.
# With the options of the strict build, ccache has every object whose source is the same.
install_source() {
    local options=("${STRICT_OPTIONS[@]}" "${@:3}") commands
    commands=$(block_with docs/install.md 'meson setup' | grep '^meson ')
    printf '#!/bin/sh\ncase "$*" in *criterion*) exit 1 ;; esac\nexec pkg-config "$@"\n' >"$1.pkg-config"
    chmod +x "$1.pkg-config"
    (
        cd "$1"
        # shellcheck disable=SC2317
        meson() { if [[ $1 == setup ]]; then command meson "$@" "${options[@]}"; else command meson "$@"; fi; }
        HOME=$2 PKG_CONFIG=$1.pkg-config eval "$commands"
        [[ ! -e build/tests/stepsim-tests ]]
    )
    rm -rf "$1"
}

names_the_packages_of_the_build() {
    # Debian's meson brings ninja-build.
    diff <(printf '%s\n' "${BUILD_PACKAGES[@]%% *}" | grep -vx ninja-build | sort) \
        <(block_with docs/install.md 'meson setup' | sed '/^meson /d; s/sudo apt install//; s/\\$//' |
            xargs -n 1 | sort)
}

from_tarball() {
    local prefix="$scratch/from tarball/.local"
    tar -C "$scratch" -xf "$dist/stepsim-$version.tar.gz"
    install_source "$scratch/stepsim-$version" "${prefix%/*}"
    [[ ! -e $prefix/bin/SimAI_analytical ]]
    is_complete "$prefix"
    serves_a_client "$prefix"
}

# The repository is made from the working tree, which may have changes, or no history. Its packages
# get the options of the strict build, since compiling and optimising all again would take minutes.
make_origin() {
    copy_sources "$scratch/origin"
    sed -i 's/^setup = \[.*"/&, "-Dwerror=true", "-Db_lto=false", "-Db_pie=false"/' \
        "$scratch/origin/pyproject.toml"
    git -C "$scratch/origin" init -q
    git -C "$scratch/origin" add -A
    git -C "$scratch/origin" -c user.name=test -c user.email= commit -qm 'Take the working tree'
}

# There may be no index of packages, so the system's meson-python builds it. In a folder as deep as the
# strict build's, ccache has every object.
from_git_url() {
    local environment="$scratch/python from git"
    "$PYTHON" -m venv --without-pip --system-site-packages "$environment"
    "$environment/bin/python" -m pip install --no-build-isolation --no-index --no-cache-dir \
        --config-settings builddir=build "git+file://$scratch/origin"
    rm -rf "$scratch/origin"
    serves_python "$environment"
}

from_wheel() {
    local environment="$scratch/python from wheel" file
    "$PYTHON" -m venv --without-pip "$environment"
    "$PYTHON" -m pip --python "$environment/bin/python" install --no-index --no-cache-dir "$dist"/*.whl
    # Only the C library comes from this machine.
    for file in "$environment"/lib/*/site-packages/stepsim/{bin/stepsim,lib/libstepsim.so}; do
        diff /dev/null <(ldd "$file" | grep -v "=> $environment/\|linux-vdso\|/ld-\|/lib[cm]\.so")
    done
    grep -q '^libglib2.0-0' "$environment"/lib/*/site-packages/stepsim/share/doc/stepsim/bundled/README
    serves_python "$environment"
}

from_clone() {
    git clone -q "file://$scratch/origin" "$scratch/clone"
    install_source "$scratch/clone" "$scratch/from-clone" -Dsimai_link=true
    is_complete "$scratch/from-clone/.local"
    stands_in_for_simai "$scratch"/from-clone/.local/{share/stepsim,bin/SimAI_analytical}
}

# dpkg gets a root of its own, with a copy of the list of this machine's packages.
from_deb() {
    local top=$scratch/deb library package depends
    mkdir -p "$top"/var/lib/dpkg/{info,updates}
    cp /var/lib/dpkg/status "$top/var/lib/dpkg"
    echo 1 >"$top/var/lib/dpkg/info/format"
    PATH=$PATH:/usr/sbin:/sbin dpkg "--root=$top" --force-not-root --no-triggers --log=/dev/null \
        '--path-include=*' --install "$dist"/*.deb 2>&1 | grep -v 'files list file for package'
    block_with docs/install.md "./stepsim_${version}_amd64.deb"
    depends=$(dpkg-deb --field "$dist"/*.deb Depends)
    for library in $(readelf -d "$top/usr/bin/stepsim" | sed -n 's/.*NEEDED.*\[\(.*\)]/\1/p'); do
        package=$(package_of "$(libraries_of "$top/usr/bin/stepsim" | grep -F "/$library")")
        echo "Is $package, for $library, in $depends?"
        [[ ", $depends," == *", $package"[\ ,]* ]]
    done
    is_complete "$top/usr"
    serves_a_client "$top/usr"
}

from_portable() {
    local top="$scratch/a b:é/$portable" hostile=$scratch/old-libraries library
    mkdir -p "${top%/*}" "$hostile" "$scratch/links"
    tar -C "${top%/*}" -xf "$dist/$portable.tar.gz"
    grep -q '^libc6: glibc=' "$top/share/doc/stepsim/bundled/README"
    is_complete "$top"
    ln -s "$top/bin/stepsim" "$scratch/links/stepsim"
    ln -s stepsim "$scratch/links/SimAI_analytical"
    stands_in_for_simai "$top/share/stepsim" "$scratch/links/SimAI_analytical"
    # A cluster's modules bring libraries of their own.
    for library in "$top"/lib/lib*; do echo 'no library' >"$hostile/${library##*/}"; done
    does_its_job "$top/share/stepsim" alone "LD_LIBRARY_PATH=$hostile" "PATH=$scratch/links" stepsim
}

portable_by_the_manual() {
    local commands
    commands=$(block_with docs/install.md 'tar -xf')
    cd "$(mktemp -d -p "$scratch")"
    cp "$dist/$portable.tar.gz" .
    alone bash -ec "${commands//x86_64/$(uname -m)}"$'\nstepsim --version; man -w stepsim' >found
    diff found - <<<"stepsim $version"$'\n'"$PWD/$portable/share/man/man1/stepsim.1"
}

# No C library, loader, shell, terminfo, /proc or /tmp: nothing of this machine but its kernel.
from_portable_in_empty_root() {
    mkdir "$scratch/empty"
    tar -C "$scratch/empty" -xf "$dist/$portable.tar.gz"
    does_its_job "/$portable/share/stepsim" "${enter_root[@]}" "$scratch/empty" "/$portable/bin/stepsim"
    [[ -s $scratch/empty/out/summary.json ]]
    make_ports "$scratch/empty/ports"
    local watch=("${enter_root[@]}" "$scratch/empty" "/$portable/bin/stepsim" watch --sysfs /ports
        --interval 0.05 --count 3)
    SHELL=/bin/bash TERM=xterm-256color LC_ALL='' LC_CTYPE=en_US.UTF-8 timeout 60 \
        script -qec "stty rows 24 cols 100; ${watch[*]@Q}" /dev/null </dev/null >screen
    # It has switched to the terminal's other screen, and has drawn a bar that is not ASCII.
    grep -aqF $'\e[?1049h' screen
    grep -aqF '·' screen
}

check 'the stand-in for NCCL' build_stand_in cc "$scratch"
check 'a repository of the working tree' make_origin
check './dev dist' "$scratch/origin/dev" dist "$dist"
check 'the manual names the packages of the build' names_the_packages_of_the_build
check 'install from the source tarball' from_tarball
check 'install from a clone' from_clone
check 'pip install from a git URL' from_git_url
check 'pip install from the wheel' from_wheel
check 'install from the .deb' from_deb
check 'the portable archive' from_portable
check 'the portable archive, as the manual unpacks it' portable_by_the_manual
enter_root=("$(PATH=$PATH:/usr/sbin:/sbin command -v chroot)")
if ((EUID != 0)); then enter_root=(unshare -r "${enter_root[@]}"); fi
if "${enter_root[@]}" / true 2>/dev/null; then
    check 'the portable archive in an empty root' from_portable_in_empty_root
else
    skip 'the portable archive in an empty root' 'chroot is not allowed here'
fi
finish
