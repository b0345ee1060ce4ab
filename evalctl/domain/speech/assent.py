"""Whether a caller's message agrees to what the agent proposed, refuses it, or does neither."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from evalctl.domain.speech.folding import fold, visible, words_of
from evalctl.domain.speech.plain import plain_text
from evalctl.domain.speech.reply import sentences_of
from evalctl.domain.speech.stance import CLAUSE_BREAK, is_negated
from evalctl.files.regexes import spans

Answer = Literal["agrees", "refuses", "neither"]

# A yes to "Shall I search?" allows a search, and nothing else.
_OTHER_ERRAND = re.compile("search|look|check|find|explore|see|hear|know|explain|list|speak|transfer")
_YES = re.compile(
    rf"\b(?:yes|yeah?|yep|yup|go (?:right )?ahead(?! and (?:{_OTHER_ERRAND.pattern})\b)|go on then"
    r"|go for it|proceed|do it|do that|do so|please do(?=\W*$|,)|i confirm"
    r"|i (?:agree|accept(?! that (?:you|it|there))|approve|authori[sz]e|consent)|let's (?:do|go(?! back))"
    r"|(?:sounds|looks) (?:good|great|fine|right|perfect|correct)|by all means|i'd like that"
    r"|(?:that|it|this) works(?! out| now)|works for me|fine (?:by|with) me"
    r"|(?:i'm|i am) (?:fine|ok|okay|happy) with (?:that|it)"
    r"|that(?: would|'d) be (?:great|fine|perfect|good)|that's what i want"
    r"|(?:that|it|this|everything|all)(?:'s| is)(?: all)?"
    r" (?:correct|right|fine|good|ok|okay|perfect|great|acceptable))\b"
    r"|^\W*(?:confirm(?:ed)?|agreed|approved|correct|deal|absolutely|definitely|certainly|of course"
    r"|affirmative)(?=\W*$|\s*[,;\u2014-])",
    re.IGNORECASE,
)
# "Sure" agrees when it is all that is said, and not in "Sure, my id is 12".
_MILD = (
    r"ok|okay|k|y|sure|sure thing|alright|all right|fine|great|perfect|right|good|no problem|why not|please"
)
_COURTESY = r"thanks|thank you|so much|very much|a lot|i appreciate it|then|oh|well|hmm|um|[^\w?]"
_MILD_YES = re.compile(rf"(?:{_COURTESY})*+(?:{_MILD})\b(?:\b(?:{_MILD})\b|{_COURTESY})*", re.IGNORECASE)
_LONGEST_MILD_YES = 60
_REFUSAL = re.compile(
    r"^\W*(?:(?:actually|oh|um|hmm|well|sorry)\W+)*(?:no|nope|nah|stop|wait)(?:\W+(?:thanks|thank you))?\W*$"
    r"|(?:^|[,;\u2014-] ?|\b(?:actually|but|no|oh|please) )(?:wait|stop)(?=\s*[,.!;\u2014-]|\W*$| a )"
    r"|\b(?:actually,? no|hold (?:on|off)|hang on|not yet|never ?mind|second thoughts?"
    r"|(?:actually|sorry|but|no|oh),? i(?:'ve| have)? changed my mind|maybe later"
    r"|(?:take|need) (?:some |more )?time to think|don't (?:think so|bother(?=\W*$))"
    r"|i(?:'ll| will)(?: just)? (?:(?:pass|keep it)(?=\W*$|,| then| after all)|think about it)"
    r"|not (?:so )?sure(?=\W*$| about (?:that|this|it)\b)"
    r"|not now|i (?:decline|refuse)|need to (?:ask|think|check)"
    r"|(?:yeah|yes|ok|okay)\W+no(?=\W*$)|(?:don't|do not)(?=\W*$)"
    r"|scratch that|forget (?:it|that)|rather not|let me think|leave it(?: as|\W*$))\b"
    r"|\b(?:don't|dont|do not|won't|not)(?: (?:want|wish|like|ready)(?: you)? to)?"
    r" (?:go ahead|proceed|do (?:it|that))\b",
    re.IGNORECASE,
)
_OPENING_NO = re.compile(r"\W*(?:no|nope|nah)\b(?! (?:problem|worries))", re.IGNORECASE)
# "No, that's fine" is a polite no.
_NO_OFFENCE = re.compile(r"(?:that|it)(?:'s| is)(?: all)? (?:fine|good|ok|okay)\b", re.IGNORECASE)
# Beside a yes, this is the reason for a cancellation or a return.
_CHANGE_OF_MIND = re.compile(r"\bchanged? my mind\b", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"\b(?!(?:that|this|it|one|option) )(\w+) instead\b(?! of)", re.IGNORECASE)
_RESERVATION = re.compile(
    r"\b(?:but|however|except|unless|provided|as long as|only (?:after|when|once)"
    r"|(?<!know )(?<!even )(?<! me )if(?! possible| you (?:can|could|would|don't mind)| that's ok))\b"
    r"|^\s*(?:not|no|is|later|tomorrow|instead|myself|(?:once|when|after) (?:i|my))\b"
    r"|^\W*i(?:'m| am) (?:still )?here\b",
    re.IGNORECASE,
)
_SUPPOSITION = re.compile(
    r"^\W*(?:only )?if\b|\b(?:why|let me (?:ask|check)|(?:refuse|decline|hesitant|reluctant|wait) to)\b"
    r"(?! not)",
    re.IGNORECASE,
)
_REQUEST = re.compile(r"\b(?:(?:can|could|would|will) (?:you|we)|please)\b", re.IGNORECASE)
_LONGEST_REQUEST = 4
_ASKS_FIRST = re.compile(
    r"\b(?:before (?:you|we|that|i (?:confirm|decide|agree|commit|proceed|say|go ahead|do|make))|but first)\b"
    r"|(?:^|, |\bbut )before i\b",
    re.IGNORECASE,
)

_ASKS_FOR_ASSENT = re.compile(
    r"\b(?:(?<!\bto )proceed|go ahead|confirm(?! your)"
    r"|(?:may|can) i (?!help|assist|have|get|ask|do for)|are you sure|agree|approve|accept|ok|okay|alright"
    r"|all right|correct|sounds? good|work for you|deal|yes)\b",
    re.IGNORECASE,
)
_OFFERED_VERB = re.compile(
    r"\b(?:(?:like|want)(?: me| us)? to|(?:shall|should) (?:i|we)) ([a-z]+)", re.IGNORECASE
)
_CHOICE = r"\b(?:(?:i'll|i will|i'd like to|we'll) (?:go with|take)|i (?:choose|pick))\b"


class Question:
    """What the agent said before the caller's answer, read with one action in mind, which `verbs` name."""

    def __init__(self, statement: str, verbs: Sequence[str]) -> None:
        offered = {verb.lower() for verb in _OFFERED_VERB.findall(statement)}
        errands = set(filter(_OTHER_ERRAND.fullmatch, offered)) - set(verbs)
        cues = _ASKS_FOR_ASSENT.search(_OFFERED_VERB.sub("", statement))
        self.words = set(words_of(fold(statement)))
        self.asks_for_assent = bool(cues or offered - errands)
        self.offers_something_else = bool(errands) and not self.asks_for_assent
        # The caller may agree by giving one of these as an order.
        self.verbs = sorted({*verbs, *offered} - errands - {"use", "go"}) if self.asks_for_assent else []


def answer_to(question: Question, message: str, assent: Sequence[re.Pattern[str]] = ()) -> Answer:
    """The last word counts, so "Yes. Wait, no." refuses. `assent` replaces the usual ways to say yes.

    Raises TooSlow.
    """
    text = visible(plain_text(message))
    if not assent and len(text) <= _LONGEST_MILD_YES and _MILD_YES.fullmatch(text):
        return "agrees"
    verb = "|".join(question.verbs) or "(?!)"
    order = rf"(?:^|[,;] |\b(?:please|just|then|let's|like to|ahead and) )(?:{verb})\b"
    usual = [_YES, re.compile(f"{order}|{_CHOICE}" if question.verbs else order, re.IGNORECASE)]
    retraction = "" if "cancel" in question.verbs else r"|\bcancel that\W*$"
    ban = re.compile(
        rf"\b(?:don't|dont|do not)(?: want(?: you)? to)? (?:{verb})\b{retraction}", re.IGNORECASE
    )
    answer: Answer = "refuses" if _OPENING_NO.match(text) or _CHANGE_OF_MIND.search(text) else "neither"
    if answer == "refuses" and not assent:
        text = _NO_OFFENCE.sub("", text)
    for sentence in sentences_of(text):
        if assent:
            yeses = [span for pattern in assent for span in spans(pattern, sentence)]
        else:
            yeses = [found.span() for pattern in usual for found in pattern.finditer(sentence)]
        agreed = max(_unreserved(sentence, yeses), default=-1)
        refusals = (found.end() for pattern in (_REFUSAL, ban) for found in pattern.finditer(sentence))
        if max(refusals, default=-1) > agreed:
            answer = "refuses"
        elif _ASKS_FIRST.search(sentence) or _asks_for_another(question, sentence):
            answer = "neither" if answer == "agrees" else answer
        elif agreed >= 0:
            answer = "agrees"
    return answer


def _asks_for_another(question: Question, sentence: str) -> bool:
    """Whether it is like "Let's do a credit instead", when the agent had offered no credit."""
    wanted = words_of(fold(" ".join(_ALTERNATIVE.findall(sentence))))
    return not (question.words.issuperset(wanted) or sentence.lower().startswith("yes"))


def _unreserved(sentence: str, yeses: list[tuple[int, int]]) -> Iterator[int]:
    """Where each yes starts that is not denied, asked about or made to depend on something."""
    for start, end in yeses[-20:]:
        lead, rest = sentence[:start], sentence[end:]
        is_question = rest.rstrip().endswith("?") and not CLAUSE_BREAK.search(rest)
        is_conditional = _SUPPOSITION.search(lead) or _RESERVATION.search(rest)
        # "Can you go ahead with that?" agrees. A longer request is likelier to be for something else.
        is_request = _REQUEST.search(lead) and len(rest.split()) <= _LONGEST_REQUEST
        if not (is_negated(lead) or is_conditional or (is_question and not is_request)):
            yield start
