# bash completion for weft, which itself says what may follow. The bash-completion package is needed only for the
# traced program's own options.

_weft_program() {
    local start=1
    until [[ ${COMP_WORDS[start++]} == -- ]]; do :; done
    if declare -F _command_offset >/dev/null; then
        _command_offset $start
    elif ((COMP_CWORD == start)) && [[ $1 != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$1")
    else
        compopt -o default
    fi
}

_weft() {
    # bash cuts words at = and :, so those with no blank between them are joined again.
    local word line=${COMP_LINE:0:COMP_POINT} arguments=()
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        [[ $line != [[:space:]]* ]] && ((${#arguments[@]})) || arguments+=('')
        line=${line#"${line%%[![:space:]]*}"}
        arguments[${#arguments[@]} - 1]+=${line:0:${#word}}
        line=${line:${#word}}
    done

    local addition offers=() option=
    [[ $2 != -*=* ]] || option=${2%%=*}=
    { read -r addition && mapfile -t offers; } < <("${1/#\~\//$HOME/}" --complete "${arguments[@]:1}" 2>/dev/null)
    COMPREPLY=()
    for word in ${offers[@]+"${offers[@]}"}; do
        COMPREPLY+=("$option${word%%$'\t'*}")
    done
    case $addition in
    program) _weft_program "$2" ;;
    folders) compopt -o dirnames ;;
    files)
        compopt -o default -o filenames
        ((${#COMPREPLY[@]} == 0)) || mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$2")
        ;;
    esac
    return 0
}

complete -F _weft weft
