# shellcheck shell=bash
# Bash completion for stepsim, from `stepsim help --completion`.
#
# _stepsim_offer COMMAND KEY, at the end, sets words, paths and is_list. KEY is a flag that takes a
# value, or FLAG or ARGUMENT.

# _stepsim_choose COMMAND WORD-BEFORE: asks for the offer that suits `typed`.
_stepsim_choose() {
    if [[ -z $1 ]]; then
        _stepsim_offer help ARGUMENT
        words+=' help --help --version'
    elif [[ $typed == -*=* ]]; then
        _stepsim_offer "$1" "${typed%%=*}"
        typed=${typed#*=}
    elif [[ $2 == -* ]] && _stepsim_offer "$1" "$2"; then
        return
    elif [[ $2 == *[\<\>] ]]; then
        paths='file'
    elif [[ $typed == -* ]]; then
        _stepsim_offer "$1" FLAG
    else
        _stepsim_offer "$1" ARGUMENT
        if [[ -z $words$paths ]]; then _stepsim_offer "$1" FLAG; fi
    fi
}

_stepsim() {
    local words='' paths='' is_list=0 typed before command='' line start='' word
    # Bash also splits its own list of words at = and :.
    # shellcheck disable=SC2162
    read -a line <<<"${COMP_LINE:0:COMP_POINT}."
    typed=${line[-1]%.} before=${line[-2]}
    if [[ $1 == *SimAI_analytical ]]; then
        command=simai
    elif ((${#line[@]} > 2)); then
        command=${line[1]}
    fi
    _stepsim_choose "$command" "$before"

    # Bash replaces only $2, so what is typed before that is left out of each reply.
    local kept=''
    if [[ $typed == *"$2" ]]; then kept=${typed%"$2"}; fi
    if ((is_list)) && [[ $typed == *,* ]]; then start=${typed%,*},; fi
    COMPREPLY=()
    for word in $words; do
        if [[ $word == *=?* && $typed != *=* ]] || [[ $word == *= && $typed == *=* ]]; then continue; fi
        word=$start$word
        if [[ $word == "$typed"* ]]; then COMPREPLY+=("${word#"$kept"}"); fi
    done
    if [[ ${COMPREPLY[*]} == *= ]]; then compopt -o nospace; fi
    if [[ -n $paths ]]; then
        compopt -o filenames
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$paths" -- "$2")
    fi
}

complete -F _stepsim stepsim SimAI_analytical
