# Completes commands, options and their choices. Anything else falls back on file names.
_pail() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command='' candidates='' word is_value=''

    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -z $command && -z $is_value && -n $word && -n ${_pail_options[$word]+known} ]]; then
            command=$word
        fi
        is_value=${word:+${_pail_values[$word]-}}
    done

    if [[ -n $is_value ]]; then
        [[ $is_value == *'|'* ]] && candidates=${is_value//|/ }
    elif [[ $current == -* ]]; then
        candidates="${command:+${_pail_options[$command]}} $_pail_general_options"
    elif [[ -z $command && $previous != = ]]; then
        candidates=${!_pail_options[*]}
    fi
    mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$current")
}

complete -o default -F _pail pail
