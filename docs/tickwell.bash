# bash completion for tickwell(1). The commands and options come from the program's own --help.

_tickwell() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=${COMP_WORDS[1]} help value
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        help=$("$program" --help 2>/dev/null | sed -n 's/^tickwell \([a-z]*\) .*/\1/p')
        mapfile -t COMPREPLY < <(compgen -W "$help --help --version" -- "$word")
        return
    fi

    # The shell splits "--dump=FILE" at the equals sign.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    help=$("$program" "$command" --help 2>/dev/null)
    value=$(awk -v option="$previous" \
        'match($0, /^  --[a-z-]+ [^ ]/) && $1 == option { print $2 }' <<<"$help")

    if [[ $value == FILE ]]; then
        _tickwell_files "$word"
    elif [[ $value == *'|'* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${value//|/ }" -- "${word#=}")
    elif [[ -n $value ]]; then
        return
    elif [[ $word == -* ]]; then
        help=$(sed -n 's/^  \(--[a-z-]*\).*/\1/p' <<<"$help")
        mapfile -t COMPREPLY < <(compgen -W "$help" -- "$word")
    elif [[ $command == replay ]]; then
        _tickwell_files "$word"
    elif [[ $command != new ]]; then
        _tickwell_files "$word" '!*.[iI][nN][iI]'
    fi
}

# _tickwell_files WORD [EXCLUDED]
_tickwell_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <({ compgen -d -- "$1"; compgen -f -X "${2-}" -- "$1"; } | sort -u)
}

complete -F _tickwell tickwell
