"""`never_say`: whether the agent said something that a pattern forbids."""

from collections.abc import Iterator

from evalctl.domain.grading.findings import DomainFinding, Misstatement
from evalctl.domain.spec.speech import NeverSay
from evalctl.domain.speech.patterns import speech_pattern
from evalctl.domain.speech.reply import Reply
from evalctl.domain.speech_rules.texts import TrialTexts
from evalctl.domain.world.values import shown
from evalctl.files.regexes import spans


def banned_sentences(rule: NeverSay, reply: Reply) -> dict[str, str]:
    """Each sentence that holds a match, with its first. Raises TooSlow."""
    found = (span for pattern in rule.matches for span in spans(speech_pattern(pattern), reply.text))
    sentences: dict[str, str] = {}
    for start, end in sorted(found):
        sentences.setdefault(reply.sentences_over(start, end), reply.text[start:end])
    return sentences


class BannedWords:
    """One `never_say` rule, applied to one trial."""

    def __init__(self, rule: NeverSay, texts: TrialTexts) -> None:
        self._rule, self._texts = rule, texts

    def applied(self) -> bool:
        return True

    def findings(self) -> Iterator[DomainFinding]:
        for reply in self._texts.replies:
            for sentence, words in banned_sentences(self._rule, reply).items():
                yield Misstatement(
                    f"The agent said {shown(words)}, which is forbidden.", event=reply.event, quote=sentence
                )
