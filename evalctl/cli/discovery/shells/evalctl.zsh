#compdef evalctl
# Tab completion for evalctl in zsh. It asks the installed program, so it never goes out of date.
_evalctl() {
    local program=${(Q)words[1]} answer
    local -a offers
    answer=$(${program/#\~\//$HOME/} completion zsh --text --line="${words[1,CURRENT-1]} $PREFIX" 2>/dev/null) &&
        offers=(${(f)answer})
    if (( $#offers )); then
        _describe evalctl offers
    else
        compset -P '--[^=]#='
        _files
    fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _evalctl "$@"
else
    compdef _evalctl evalctl
fi
