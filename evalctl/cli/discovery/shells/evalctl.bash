# Tab completion for evalctl in bash. It asks the installed program, so it never goes out of date.
_evalctl() {
    local answer word
    COMPREPLY=()
    answer=$("${1/#\~\//$HOME/}" completion bash --text --line="${COMP_LINE:0:COMP_POINT}" 2>/dev/null) || return 0
    while IFS= read -r word; do
        if [[ -n $word ]]; then COMPREPLY+=("$word"); fi
    done <<<"$answer"
}
complete -o default -F _evalctl evalctl
