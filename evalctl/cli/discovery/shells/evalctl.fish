# Tab completion for evalctl in fish. It asks the installed program, so it never goes out of date.
function __evalctl_ask
    set -l program (string replace -r '^~/' $HOME/ -- (commandline -opc)[1])
    set -l line (commandline -cp | string collect)
    set -g __evalctl_offers ($program completion fish --text --line="$line" 2>/dev/null)
    and test -n "$__evalctl_offers"
end
complete -c evalctl -e
complete -c evalctl -f -n __evalctl_ask -a '$__evalctl_offers'
