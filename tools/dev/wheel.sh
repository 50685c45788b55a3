# shellcheck shell=bash
# The wheel: meson-python builds it, and then it is given the libraries that it loads.

# build_wheel SOURCE BUILD FOLDER: leaves it unpacked in FOLDER.
build_wheel() {
    quietly "$PYTHON" -m pip wheel --no-build-isolation --no-index --no-deps --no-cache-dir \
        "--config-settings=builddir=$2" --wheel-dir "$3.built" "$1"
    quietly "$PYTHON" -m wheel unpack --dest "$3.unpacked" "$3.built"/*.whl
    mv "$3.unpacked"/* "$3"
}

# carry_libraries PACKAGE: all but the C library's own. They get names of their own, since the
# interpreter may have loaded other versions of them.
carry_libraries() {
    local own=("$1/lib/libstepsim.so" "$1/bin/stepsim") libraries library file renamings=()
    mapfile -t libraries < <(libraries_of "$1/bin/stepsim" | grep -v '/\(libc\|libm\|ld-[^/]*\)\.so')
    strip "${own[@]}" "$1"/lib/stepsim-recorder/*.so
    for library in "${libraries[@]}"; do
        file=stepsim-${library##*/}
        install -m755 "$library" "$1/lib/$file"
        patchelf --set-soname "$file" "$1/lib/$file"
        renamings+=(--replace-needed "${library##*/}" "$file")
    done
    for file in "${own[@]}" "$1"/lib/stepsim-lib*; do
        patchelf "${renamings[@]}" "$file"
        # shellcheck disable=SC2016
        patchelf --set-rpath '$ORIGIN/../lib' "$file"
    done
    add_notices "$1/share/doc/stepsim/bundled" \
        'The files lib/stepsim-lib*, but for their names and search paths,' "${libraries[@]}"
}

# oldest_glibc FOLDER: that has every symbol which its programs use, as 2_34.
oldest_glibc() {
    find "$1"/{bin,lib} -type f -exec readelf --version-info {} + |
        grep -o 'GLIBC_2\.[0-9]*' | sort -V | sed -n '$s/GLIBC_2\./2_/p'
}

# finish_wheel UNPACKED FOLDER
finish_wheel() {
    carry_libraries "$1/stepsim"
    # With ctypes, it suits every version of Python.
    sed -i "s/^Tag: .*/Tag: py3-none-manylinux_$(oldest_glibc "$1/stepsim")_$(uname -m)/" \
        "$1"/*.dist-info/WHEEL
    chmod 755 "$1/stepsim/bin/stepsim"
    quietly "$PYTHON" -m wheel pack --dest-dir "$2" "$1"
}
