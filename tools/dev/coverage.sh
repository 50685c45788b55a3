# shellcheck shell=bash

# Adds up gcovr's CSV, a line for each file, by the folders of src/.
sum_coverage_by_folder() {
    awk -F, '
        function show(name, all, run) {
            return sprintf("%-10s %6d %6d %6.1f%%", name, all, all - run, 100 * run / all)
        }
        NR > 1 && $2 > 0 {
            split($1, parts, "/")
            lines[parts[2]] += $2; covered[parts[2]] += $3
            all_lines += $2; all_covered += $3
        }
        END {
            printf "%-10s %6s %6s %7s\n", "folder", "lines", "missed", "covered"
            fflush()
            for (folder in lines) print show(folder, lines[folder], covered[folder]) | "sort"
            close("sort")
            print show("all", all_lines, all_covered)
        }' "$1"
}

# measure_coverage [TEST-FLAG...]: the lines of src/ that the tests run. It fails where a test does.
measure_coverage() {
    local folder=build-coverage status=0
    require_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" 'gcovr program gcovr'
    # Sweeps run on several threads, which would lose counts.
    CC=gcc configure "$folder" --buildtype=debug -Dtests=enabled -Db_lto=false -Db_coverage=true \
        -Dc_args=-fprofile-update=atomic
    quietly ninja -C "$folder"
    find "$folder" -name '*.gcda' -delete
    "$folder/tests/stepsim-tests" "$@" || status=$?
    quietly gcovr --root . --filter src/ --csv "$folder/coverage.csv" \
        --txt "$folder/missed-lines.txt" "$folder"
    sum_coverage_by_folder "$folder/coverage.csv"
    echo "The missed lines of each file are in $folder/missed-lines.txt"
    return "$status"
}
