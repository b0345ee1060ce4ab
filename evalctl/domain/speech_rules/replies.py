"""The entries of `expect` that read the agent's replies."""

from collections.abc import Iterator

from evalctl.domain.episode import Episode
from evalctl.domain.events import AgentMessage
from evalctl.domain.grading.findings import DomainFinding, Expectation
from evalctl.domain.spec.replies import ReplyExpect
from evalctl.domain.speech.mentions import Passage, as_mention, phrase_pattern
from evalctl.domain.world.values import as_text


def reply_expectations(episode: Episode, expect: ReplyExpect) -> Iterator[Expectation]:
    if not expect.checks_replies:
        return
    replies = [Passage(event.text) for event in episode.events if isinstance(event, AgentMessage)]
    for index, phrase in enumerate(expect.reply_includes):
        pattern = phrase_pattern(phrase, episode.scope.clock)
        said = any(pattern.search(reply.text) for reply in replies)
        findings = _unsaid(f'"{episode.scope.text(phrase)}"', said)
        yield Expectation(("reply_includes", index), "reply", f"reply:{phrase}", findings)
    for index, number in enumerate(expect.reply_numbers):
        said = any(reply.holds(as_mention(number)) for reply in replies)
        findings = _unsaid(f"the number {as_text(number)}", said)
        yield Expectation(("reply_numbers", index), "reply", f"reply:{as_text(number)}", findings)


def _unsaid(wanted: str, said: bool) -> Iterator[DomainFinding]:
    if not said:
        yield DomainFinding(f"The agent never said {wanted}.")
