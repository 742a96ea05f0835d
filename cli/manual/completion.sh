# Completion for gpuzone. The commands and options come from its --help, so they are never stale.
# shellcheck shell=bash disable=SC2034,SC2207

# The first words of the rows below heading $2 of help text $1.
_gpuzone_terms() {
    sed -n "/^$2:\$/,/^\$/s/^  \([a-z][a-z]*\)  .*/\1/p" <<<"$1"
}

# Lines of "--name VALUE" and "-n VALUE". An option that needs no value has none.
_gpuzone_options() {
    sed -nE '/^Options:$/,/^$/{
        s/^  (-.), (--[a-z-]+)( [^ ]+)?  .*/\1\3\n\2\3/p
        s/^      (--[a-z-]+)(\[=[A-Z]+\]|( [^ ]+))?  .*/\1\3/p
    }' <<<"$1"
}

_gpuzone_words() {
    COMPREPLY=($(compgen -W "$1" -- "$cur"))
}

_gpuzone_value() {
    local help=$1 option=$2 value=$3
    case $option in
    --api)
        local chosen=${cur%"${cur##*,}"}
        _gpuzone_words "${chosen}vulkan ${chosen}opengl ${chosen}opencl"
        ;;
    --detail) _gpuzone_words "submit pass draw" ;;
    --dump) _filedir -d ;;
    --format) _gpuzone_words "$(_gpuzone_terms "$help" Formats)" ;;
    *) [[ $value == @(IN|OUT|PATH) ]] && _filedir ;;
    esac
    return 0
}

_gpuzone() {
    local cur prev words cword split
    _init_completion -s || return
    local gpuzone=${1/#\~\//$HOME/} command=${words[1]} help

    if ((cword == 1)) || [[ $cword == 2 && $command == @(help|--help|-h) ]]; then
        help=$("$gpuzone" --help 2>/dev/null)
        if [[ $cur == -* ]]; then
            _gpuzone_words "$(_gpuzone_options "$help" | grep -e '^--')"
        else
            _gpuzone_words "$(_gpuzone_terms "$help" Commands)"
        fi
        return
    fi

    help=$("$gpuzone" help "$command" 2>/dev/null) || return
    local -A values=()
    local option value
    while read -r option value; do
        values[$option]=$value
    done < <(_gpuzone_options "$help")

    # From the recorded program's name on, the line is that program's.
    local i offset=0
    for ((i = 2; i <= cword && offset == 0; i++)); do
        [[ $command == record ]] || break
        if [[ ${words[i]} == -- && $i != "$cword" ]]; then
            offset=$((i + 1))
        elif [[ ${words[i]} != -* ]]; then
            offset=$i
        elif [[ ${values[${words[i]}]-} ]]; then
            ((i++))
        fi
    done
    if ((offset)); then
        # This counts in `words`, where --name=value is one word; in COMP_WORDS it is three.
        COMP_WORDS=("${words[@]}") COMP_CWORD=$cword
        _command_offset "$offset"
    elif [[ $prev == -* && ${values[$prev]-} ]]; then
        _gpuzone_value "$help" "$prev" "${values[$prev]}"
    elif [[ $split == true ]]; then
        return
    elif [[ $cur == -* ]]; then
        _gpuzone_words "$(compgen -W "${!values[*]}" -- --)"
    elif [[ $command == snapshot ]]; then
        _pids
    elif [[ $command == doctor && $cur != */* ]]; then
        COMPREPLY=($(compgen -c -- "$cur"))
    else
        _filedir
    fi
}

complete -F _gpuzone gpuzone
