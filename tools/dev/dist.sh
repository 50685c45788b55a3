# shellcheck shell=bash

project_version() {
    sed -n "s/^  version: '\(.*\)',$/\1/p" meson.build
}

# source_files: the project's files as they are now, committed or not, each ending in a NUL.
source_files() {
    local file
    if [[ $(git rev-parse --show-toplevel 2>/dev/null) -ef . ]]; then
        git ls-files -z
        git ls-files -z --others --exclude-standard -- configs docs examples include python src tests \
            tools workloads
    else
        find . \( -path './build*' -o -path ./dist -o -path ./.cache -o -name .git \
            -o -name __pycache__ \) -prune -o ! -type d -printf '%P\0'
    fi | sort -zu | while IFS= read -r -d '' file; do
        if [[ -e $file ]]; then printf '%s\0' "$file"; fi
    done
}

# copy_sources FOLDER
copy_sources() {
    mkdir -p "$1"
    source_files | tar --null --files-from=- -cf - | tar -C "$1" -xf - --no-same-owner
}

# pack FOLDER ARCHIVE
pack() {
    tar -C "${1%/*}" --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX \
        "--mtime=@$SOURCE_DATE_EPOCH" -cf - "${1##*/}" | gzip -n >"$2"
}

# libraries_of PROGRAM: the path of each that it loads, and of the loader.
libraries_of() {
    env -u LD_LIBRARY_PATH -u LD_PRELOAD ldd "$1" | grep -o '/[^ ]* (0x' | cut -d' ' -f1
}

# package_of FILE: dpkg may know it by a path with or without /usr.
package_of() {
    local real
    real=$(realpath "$1")
    { dpkg-query -S "$real" || dpkg-query -S "${real#/usr}"; } 2>/dev/null |
        sed -n '/^diversion /d; s/[:,].*//p' | sed 1q
}

# make_deb INSTALLED WORK VERSION: leaves the package in WORK/out.
make_deb() {
    local root=$2/deb/debian/stepsim depends architecture
    architecture=$(dpkg --print-architecture)
    mkdir -p "$root/DEBIAN"
    cp -a "$1" "$root/usr"
    gzip -9n "$root/usr/share/man/man1/stepsim.1"
    echo 'Source: stepsim' >"$root/../control"
    depends=$(cd "$2/deb" && dpkg-shlibdeps -O --warnings=0 debian/stepsim/usr/bin/stepsim)
    cat >"$root/DEBIAN/control" <<TEXT
Package: stepsim
Version: $3
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The stepsim project}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Suggests: bash-completion
Section: science
Priority: optional
Description: simulator of distributed training
 stepsim predicts how long a step of distributed training takes, which
 communication is exposed and which layout is fastest. It needs no GPU.
TEXT
    echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
    (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
    chmod -R u+w,go-w,a+rX,a-s "$root"
    quietly dpkg-deb --root-owner-group -Zxz --build "$root" "$2/out/stepsim_$3_$architecture.deb"
}

# add_notices FOLDER WHAT FILE...: the copyright notice of each file's package, and where its source is.
add_notices() {
    local folder=$1 what=$2 file package packages=()
    shift 2
    mkdir -p "$folder"
    for file in "$@"; do
        if ! package=$(package_of "$file") || ! cp "/usr/share/doc/$package/copyright" "$folder/$package"; then
            echo "No copyright notice was found for $file; expected a file of a Debian package" >&2
            return 1
        fi
        packages+=("$package")
    done
    cp -rL /usr/share/common-licenses "$folder"
    {
        echo "$what are from these"
        echo "packages of $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release), unchanged. Their notices are in this folder."
        echo 'There, "apt-get source NAME=VERSION" fetches the source of each.'
        echo
        dpkg-query -W -f '${Package}: ${source:Package}=${source:Version}\n' "${packages[@]}" | sort -u
    } >"$folder/README"
}

# make_portable INSTALLED LAUNCHER FOLDER
make_portable() {
    local top=$3 libraries loader entry entries=() locale=/usr/lib/locale/C.utf8
    cp -a "$1" "$top"
    # The library would need this machine's libraries, which a client's own loader cannot use.
    rm -r "${top:?}/include" "${top:?}/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)"
    mkdir -p "$top/lib/locale" "$top/lib/terminfo"
    mv "$top/bin/stepsim" "$top/lib/stepsim.bin"
    strip -o "$top/bin/stepsim" "$2"
    mapfile -t libraries < <(libraries_of "$top/lib/stepsim.bin")
    cp -L "${libraries[@]}" "$top/lib"
    loader=$(readelf -l "$top/lib/stepsim.bin" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
    ln -s "${loader##*/}" "$top/lib/stepsim"
    [[ -d $locale ]] || locale=/usr/lib/locale/C.UTF-8
    cp -rL "$locale" "$top/lib/locale/C.utf8"
    mapfile -t entries < <(dpkg-query -L ncurses-base | grep '/terminfo/./')
    for entry in "${entries[@]}"; do
        install -Dm644 "$entry" "$top/lib/terminfo/${entry#*/terminfo/}"
    done
    add_notices "$top/share/doc/stepsim/bundled" \
        'The files in lib/, but for those of stepsim, and the C library inside bin/stepsim' \
        "${libraries[@]}" "$locale/LC_CTYPE" "${entries[0]}"
}

# make_dist [FOLDER]: the binaries are built from the tarball's files, away from the checkout.
make_dist() (
    require_packages "${BUILD_PACKAGES[@]}" "${DIST_PACKAGES[@]}"
    local out=${1:-dist} version portable build file
    version=$(project_version)
    portable=stepsim-$version-linux-$(uname -m)
    SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
    export SOURCE_DATE_EPOCH
    umask 022
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    build=$work/stepsim-$version/build
    mkdir "$work/out"
    copy_sources "$work/stepsim-$version"
    pack "$work/stepsim-$version" "$work/out/stepsim-$version.tar.gz"

    echo "Building stepsim $version"
    build_wheel "$work/stepsim-$version" "$build" "$work/wheel"
    finish_wheel "$work/wheel" "$work/out"
    # The same objects serve the other packages.
    quietly meson configure "$build" -Dwheel=false --prefix=/usr --strip \
        "--libdir=lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)"
    quietly ninja -C "$build" build.ninja
    quietly ninja -C "$build" stepsim libstepsim.so.1 libnccl-profiler-stepsim.so \
        tools/install/{launcher,stepsim,stepsim.1}
    quietly meson install -C "$build" --no-rebuild --destdir "$work/installed"

    make_deb "$work/installed/usr" "$work" "$version"
    make_portable "$work/installed/usr" "$build/tools/install/launcher" "$work/$portable"
    pack "$work/$portable" "$work/out/$portable.tar.gz"
    mkdir -p "$out"
    for file in "$work"/out/*; do
        mv "$file" "$out"
        echo "Wrote $out/${file##*/}"
    done
)
