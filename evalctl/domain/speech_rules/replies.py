"""The entries of `expect` that read the agent's replies.

Those that ask for words have the scorer `reply`, which a reference, having no words, is not held to.
"""

from collections.abc import Iterator
from decimal import Decimal

from evalctl.domain.episode import Episode
from evalctl.domain.grading.findings import DomainFinding, Expectation, Misstatement
from evalctl.domain.spec.replies import ReplyExpect
from evalctl.domain.speech.folding import fold
from evalctl.domain.speech.mentions import phrase_pattern
from evalctl.domain.speech.numbers import exact_numbers, percentages
from evalctl.domain.speech.patterns import speech_pattern
from evalctl.domain.speech.reply import Reply
from evalctl.domain.speech_rules.texts import replies_of, unless_too_slow
from evalctl.domain.world.values import as_text
from evalctl.files.regexes import is_found


def reply_expectations(episode: Episode, expect: ReplyExpect) -> Iterator[Expectation]:
    if not expect.checks_replies:
        return
    replies = replies_of(episode)
    for index, phrase in enumerate(expect.reply_includes):
        findings = _included(episode, replies, phrase)
        yield Expectation(("reply_includes", index), "reply", f"reply:{phrase}", findings)
    for index, number in enumerate(expect.reply_numbers):
        findings = _number_said(replies, number)
        yield Expectation(("reply_numbers", index), "reply", f"reply:{as_text(number)}", findings)
    for index, phrase in enumerate(expect.reply_excludes):
        findings = _excluded(episode, replies, phrase)
        yield Expectation(("reply_excludes", index), "reply_excludes", f"reply_excludes:{phrase}", findings)
    for index, pattern in enumerate(expect.reply_matches):
        findings = unless_too_slow(_matched(replies, pattern))
        yield Expectation(("reply_matches", index), "reply", f"reply_matches:{pattern}", findings)


def _sayings(episode: Episode, replies: list[Reply], phrase: str) -> Iterator[tuple[Reply, str]]:
    """Each reply that has the phrase, with the sentence. One with no date may itself have Markdown."""
    pattern = phrase_pattern(phrase, episode.scope.clock)
    for reply in replies:
        if pattern.search(fold(reply.text)) or ("${" not in phrase and pattern.search(fold(reply.written))):
            yield reply, next((each for each in reply.sentences if pattern.search(fold(each))), reply.written)


def _included(episode: Episode, replies: list[Reply], phrase: str) -> Iterator[DomainFinding]:
    if not any(_sayings(episode, replies, phrase)):
        yield DomainFinding(f'The agent never said "{episode.scope.text(phrase)}".')


def _excluded(episode: Episode, replies: list[Reply], phrase: str) -> Iterator[DomainFinding]:
    for reply, sentence in _sayings(episode, replies, phrase):
        yield Misstatement(
            f'The agent said "{episode.scope.text(phrase)}", and must not.', event=reply.event, quote=sentence
        )


def _number_said(replies: list[Reply], wanted: float | str) -> Iterator[DomainFinding]:
    read, noun = (percentages, "percentage") if isinstance(wanted, str) else (exact_numbers, "number")
    number = Decimal(str(wanted).rstrip(" %"))
    if not any(number in read(fold(reply.text)) for reply in replies):
        yield DomainFinding(f"The agent never said the {noun} {as_text(wanted)}.")


def _matched(replies: list[Reply], pattern: str) -> Iterator[DomainFinding]:
    if not any(is_found(speech_pattern(pattern), reply.text) for reply in replies):
        yield DomainFinding(f'No reply matches "{pattern}".')
