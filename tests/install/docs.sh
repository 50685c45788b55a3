#!/usr/bin/env bash
# Runs the stepsim commands that the manual and --help show: docs.sh PROGRAM [PAGE...]
#
# Each page gets a folder with the project's examples and the files of fixtures.sh, and its commands
# run there in order. A command is a line of a code block that calls stepsim. Each must succeed.
# After "$ command", the lines up to the next command must be how its output starts, with or without
# its notes; blank lines do not count, and "..." stands for any text.
#
# installs.sh runs the commands of docs/install.md that do not call stepsim, and the program of
# docs/library.md. tests/python runs the blocks of Python.
set -euo pipefail
program=$(realpath "$1")
shift
# shellcheck source=tests/install/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/support.sh"
cd "$root"
source tests/install/fixtures.sh

# commands_in FILE: for each command its line, its text and its shown output, each ending in a NUL.
commands_in() {
    awk '
    function flush() {
        if (command ~ /(^|[|;&( \n\047"])((\.\/)?build\/)?stepsim( |$)/ && command !~ /^#/)
            printf "%d%c%s%c%s%c", line, 0, command, 0, shown, 0
        command = shown = ""
        has_prompt = 0
    }
    /^ *```/ { flush(); is_fenced = !is_fenced; is_program = /```(python|c)$/; indent = index($0, "`") - 1; next }
    is_program { next }
    !is_fenced {
        is_indented = /^    / && (is_indented || last == "") || is_indented && $0 == ""
        last = $0
        indent = 4
        if (!is_indented) { flush(); next }
    }
    { text = substr($0, indent + 1) }
    shown == "" && command ~ /[\\|]$/ { command = command "\n" text; next }
    text ~ /^\$ / { flush(); line = FNR; command = substr(text, 3); has_prompt = 1; next }
    has_prompt { shown = shown text "\n"; next }
    { flush(); line = FNR; command = text }
    END { flush() }' "$1"
}

# The examples of every --help, as a page.
help_page() {
    local command
    echo '```'
    for command in '' $("$program" --help | sed -n '/^Examples/q; s/^  \([a-z]*\)  .*/\1/p'); do
        "$program" ${command:+"$command"} --help | sed -n '/^Examples:/,$s/^  //p'
    done
    echo '```'
}

squeeze() {
    sed 's/ *$//; /^$/d' "$@"
}

# shows SHOWN ACTUAL
shows() {
    local pattern
    pattern=$(squeeze <<<"$1" | sed 's/[][\\*?()|+@!]/\\&/g; s/^ *\(\.\.\.\|…\)$/*/; s/\.\.\.\|…/*/g')
    # shellcheck disable=SC2053
    [[ $2$'\n' == $pattern$'\n'* ]]
}

# try FOLDER COMMAND SHOWN
try() {
    local status=0 out=$scratch/out err=$scratch/err
    cd "$1"
    env -i "PATH=$1/.bin:$PATH" "HOME=$1" LC_ALL=C.UTF-8 \
        timeout 60 bash -e -o pipefail -c "$2" </dev/null >"$out" 2>"$err" || status=$?
    if ((status != 0)); then
        echo "exit status $status" && cat "$err" && exit 1
    elif [[ $2 == *'stepsim watch'* ]]; then
        : # What is shown is a screen with a live job's traffic.
    elif [[ $3 == *[![:space:]]* ]] && ! shows "$3" "$(squeeze "$out")" &&
        ! shows "$3" "$(squeeze "$out" "$err")"; then
        diff -u --label shown --label printed <(squeeze <<<"$3") <(squeeze "$out" "$err") || exit 1
    fi
}

# The files that the commands of every page may name.
prepare() {
    mkdir -p "$scratch"/common/{.bin,build}
    cp -r workloads results configs "$scratch/common"
    cd "$scratch/common"
    chmod -R u+w .
    write_wrapper "$program" .bin/stepsim
    ln -s ../.bin/stepsim build/stepsim
    PATH=$PWD/.bin:$PATH make_fixtures
}

# prepare_page PAGE FOLDER
prepare_page() {
    cp -a "$scratch/common" "$2"
    cd "$2"
    PATH=$PWD/.bin:$PATH make_page_fixtures "$1"
}

# try_page NAME FILE
try_page() {
    local folder=$scratch/page-${1//\//-} line command shown
    check "the fixtures of $1" prepare_page "$1" "$folder"
    while IFS= read -r -d '' line && IFS= read -r -d '' command && IFS= read -r -d '' shown; do
        check "$1:$line: ${command//$'\n'/ }" try "$folder" "$command" "$shown"
    done < <(commands_in "$2")
}

chores_exist() {
    local chore
    ./dev help >"$scratch/chores"
    grep -oh '\./dev [a-z][a-z]*' README.md docs/*.md results/*.md | sort -u | while read -r _ chore; do
        grep "^  $chore " "$scratch/chores" || { echo "There is no ./dev $chore" && exit 1; }
    done
}

# So that a fault in this script cannot pass every page.
finds_faults() {
    printf '%s\n' '```' '$ stepsim --version' 'stepsim 0' '$ stepsim --version' \
        'stepsim ...' '```' '' "    true && \\" '    stepsim fly' >"$scratch/faulty.md"
    local verdicts log=$scratch/inner.log
    verdicts=$(try_page faulty "$scratch/faulty.md" | sed 's/ [0-9].*//' | paste -sd,)
    echo "$verdicts"
    [[ $verdicts == 'ok,not ok,ok,not ok' ]]
}

check 'the common fixtures' prepare
pages=("$@")
if (($# == 0)); then pages=(README.md docs/*.md workloads/README.md --help); fi
for page in "${pages[@]}"; do
    if [[ $page == --help ]]; then
        help_page >"$scratch/help.md"
        try_page help "$scratch/help.md"
    elif [[ $page != docs/commands.md ]]; then # It has the examples of --help.
        try_page "$page" "$page"
    fi
done
if (($# == 0)); then
    check 'every ./dev command that is named exists' chores_exist
    check 'a wrong command or output is found' finds_faults
fi
finish
