"""The verb `completion`."""

from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.param import argument, flag


def _handle(invocation: Invocation, shell: str, line: str | None = None) -> Answer:
    from evalctl.cli.discovery import completion
    from evalctl.payloads.discovery import Candidates, CompletionScript

    if line is None:
        script = completion.script(shell)
        return Answer(data=CompletionScript(shell, script), raw=None if invocation.json else script)
    offers = tuple(completion.candidates(line))
    text = None if invocation.json else completion.as_lines(shell, line, offers)
    return Answer(data=Candidates(shell, offers), raw=text)


VERB = Verb(
    name="completion",
    summary="Print the script that gives a shell tab completion.",
    details="The script is printed as it is, also in a pipe, unless --json is given. No file is changed.",
    params=(
        argument("SHELL", choices=("bash", "fish", "zsh"), required=True, help="bash, fish or zsh."),
        flag(
            "--line",
            value="TEXT",
            free_text=True,
            help="Print what the end of this command line may become. The script asks this at each Tab.",
        ),
    ),
    handle=_handle,
    data=("payloads.discovery:CompletionScript", "payloads.discovery:Candidates"),
    data_with={"line": "Candidates"},
)
