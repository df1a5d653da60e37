# Completes commands, options and their choices. Anything else falls back on file names.
_pail() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command='' candidates='' word is_value=''

    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -z $command && -z $is_value && -n $word && -n ${_pail_options[$word]+known} ]]; then
            command=$word
        fi
        # Bash makes three words of --format=csv.
        [[ $word == = ]] || is_value=${word:+${_pail_values[$word]-}}
    done
    [[ $current == = ]] && current=''

    if [[ -n $is_value ]]; then
        [[ $is_value == *'|'* ]] && candidates=${is_value//|/ }
    elif [[ $current == -* ]]; then
        candidates="${command:+${_pail_options[$command]}} $_pail_general_options"
    elif [[ -z $command ]]; then
        candidates="${!_pail_options[*]} help"
    elif [[ $command == move && $previous != move ]]; then
        candidates='pause resume rollback close reclaim mend'
    elif [[ $previous == nodes ]]; then
        candidates=evict
    fi
    mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$current")
}

complete -o default -F _pail pail
