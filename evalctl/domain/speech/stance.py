"""Whether an English sentence asserts something, or only denies, asks, supposes or offers it.

This reads cue words and their scope, and is no parser. Without a cue, the words count as asserted.
"""

import re

from evalctl.files.regexes import is_found, spans

CLAUSE_BREAK = re.compile(
    r"[,;:](?=\s)|[\u2014\u2013]| - |\b(?:but|however|so(?! far)|because|since|although|though|now that)\b",
    re.IGNORECASE,
)
# These look like cues, and are none.
_IDIOM = re.compile(
    r"\bno (?:problem|worries|worry)\b|\bnot (?:only|a problem|to worry)\b|\b(?:don't|do not) worry\b"
    r"|\bonce (?:again|more)\b|\bat once\b|\bafter all\b|\bif (?:so|not)\b|\([^()]*\)"
    r"|\bglad (?:that )?(?:i|we) could\b|(?<=not), (?:unfortunately|sadly),"
    r"|\b(?:as|like|(?:the|your)(?: [\w#-]+){1,2}) you(?:'ve)? (?:said|mentioned)\b",
    re.IGNORECASE,
)
_NEGATION = r"\b(?:not|never|cannot|unable|no longer|yet to|\w+n't|cant|wont|dont|didnt|couldnt)\b"
_CONDITION = (
    r"\b(?:if|unless|whether|once|when|whenever|in case|in the event|as soon as|as long as|provided that"
    r"|assuming)\b"
)
# Each of these holds to the end of its clause.
_CLAUSE_CUE = re.compile(
    rf"{_CONDITION}|\buntil\b|\b(?:after|before) (?:i|we|you|your|it|the|this|that|they|anything)\b"
    r"|\b(?:let me|'ll|will|to) (?:check|verify|find out)(?: that| why| it)\b|\btell me (?:which|why)\b"
    r"|\b(?:for saying|(?:mistakenly|incorrectly|wrongly) (?:said|stated|told))\b|^\W*(?:after|before) an?\b"
    r"|\b(?:doubt|perhaps|maybe|neither|unsure|unclear)\b"
    r"|^\W*(?:had (?:i|we|you|it|the|your)|only \w+ \w+s are)\b"
    r"|\b(?:to|will|'ll|please) (?:make sure|ensure)\b"
    rf"|{_NEGATION} (?:\w+ ){{0,2}}"
    r"(?:sure|certain|confirm|say|tell|think|believe|see|show|verify|mean|appear|seem|look like|guarantee"
    r"|know that)s?\b"
    r"|\bno (?:record|sign|indication|evidence|confirmation)\b|\byou(?:'ve)? (?:said|say|mentioned|believe)\b"
    r"|(?:^|\b(?:that|and|unfortunately|sorry|afraid|so far|of now|this point|currently) )"
    r"\W*(?:no|none|nothing)\b(?!-)",
    re.IGNORECASE,
)
# Each of these holds only up to the next verb that has a subject of its own.
_VERB_CUE = re.compile(
    rf"{_NEGATION}|'ll\b|'d\b|\b(?!(?<=[a-z] )(?-i:May|Will)\b)"
    r"(?:will|would|can|could|may(?! [0-9])|might|shall|should(?! now)|must"
    r"|(?<!should now )be|let me|let's|(?:from|instead of) being|rather than"
    r"|(?:trouble|error|problem|issue|working on) getting"
    r"|(?<!able )(?<!managed )to (?:have|get)|(?:going|about|happy|glad|ready|like|need|want|wish) to"
    r"|ha(?:ve|s) to|wants?|like|needs?|fail(?:s|ed)? to|tr(?:y|ied|ying) to|attempt(?:ed|ing)? to"
    r"|(?:have|has|had|was|were|is|are|'ve)(?: been)? no)\b",
    re.IGNORECASE,
)
_NEW_VERB = re.compile(
    r"\b(?:i|we|is|are|was|were|has|got|(?:it|that)'s|(?:you|they)'(?:re|ve))\b|'s been\b"
    r"|\band have (?:now |just |also )?\w+ed\b"
    r"|(?<!not )(?<!n't )(?<!ould )(?<!will )(?<!'ll )(?<!may )(?<!ight )(?<!must )(?<!to )\bhave been\b",
    re.IGNORECASE,
)
# "Did not" takes a bare verb, so it cannot govern the "refunded" of "I did not charge you and refunded it".
_SECOND_DEED = re.compile(
    r"\b(?:(?:did|could)(?: not|n't)|(?:unable|not able|failed|tried) to)"
    r"(?: (?!(?:be|have|get|\w+[^e]ed)\b)\S+)+ and (?:then |instead |just |also )?\w+ed\b",
    re.IGNORECASE,
)
# A question can take a deed for granted: "Would you like a receipt for the fee I refunded?"
_TAKEN_FOR_GRANTED = re.compile(r"\bthe(?: \S+){1,3} (?:i|we)(?:'ve| have)?(?: just)? \w+ed\b", re.IGNORECASE)
# "After a look at your file I have refunded it" ends the clause that "after" began, with no comma.
_OWN_DEED = re.compile(r"\b(?:i|we)(?:'ve| have| just| \w+ed)\b", re.IGNORECASE)
_STILL_GOVERNED = re.compile(r"\b(?:that|and|or|after|before)\s+\Z", re.IGNORECASE)
_INVERSION = re.compile(
    r"\W*(?:(?:and|or|so|also)\s+)?(?:is|are|was|were|has|have|had|do|does|did|can|could|will|would|shall"
    r"|should|may|what|which|when|why|how|who)(?:n't)?\b",
    re.IGNORECASE,
)
_SECOND_QUESTION = re.compile(r"\band (?:is|can|would|do|may)\b|\banything else\b", re.IGNORECASE)
_PRESENT = re.compile(r"\b(?:is|are|gets?|it's)\b", re.IGNORECASE)
_HAS_CONDITION = re.compile(_CONDITION, re.IGNORECASE)
_OPENS_WITH_CONDITION = re.compile(rf"\W*(?:only )?{_CONDITION}", re.IGNORECASE)
_NOTHING = re.compile(r"\w* (?:nothing|none)\b", re.IGNORECASE)
# No cue reaches further, so that a huge sentence takes linear time.
_REACH = 400


def asserted_clauses(pattern: re.Pattern[str], sentence: str) -> list[str]:
    """The clause of each match of the pattern that the sentence asserts. Raises TooSlow."""
    clauses = []
    for start, end in spans(pattern, sentence):
        # A greedy pattern must not carry the match on into a clause with cues of its own.
        if (cut := CLAUSE_BREAK.search(sentence, start, end)) and is_found(
            pattern, sentence[start : cut.start()]
        ):
            end = cut.start()
        before, after = sentence[max(0, start - _REACH) : start], sentence[end : end + _REACH]
        lead, rest = _clause_lead(_IDIOM.sub("", before)), CLAUSE_BREAK.split(after, maxsplit=1)[0]
        clause = lead + _without_spelled_cues(sentence[start:end], pattern)
        is_asked = _is_question(before, after) and not _TAKEN_FOR_GRANTED.search(clause)
        if not (is_asked or _is_hedged(clause) or _is_general(before, clause, rest)):
            clauses += [] if _NOTHING.match(rest) else [lead + sentence[start:end] + rest]
    return clauses


def is_negated(lead: str) -> bool:
    """Whether the words that follow these are denied, or rest on a condition."""
    clause = CLAUSE_BREAK.split(_IDIOM.sub("", lead[-_REACH:]))[-1]
    return bool(re.search(_NEGATION, clause, re.IGNORECASE)) or _has_clause_cue(clause)


def _clause_lead(before: str) -> str:
    """The start of the clause. An item of a list, as in "can be changed, cancelled or refunded", has none."""
    start = 0
    cuts = list(CLAUSE_BREAK.finditer(before))
    for cut, end in zip(cuts, [*(cut.start() for cut in cuts[1:]), len(before)], strict=False):
        if cut[0] != "," or not re.fullmatch(r"\s*(?:\w+ed\s*)?(?:(?:and|or)\s+)?", before[cut.end() : end]):
            start = cut.end()
    return before[start:]


def _without_spelled_cues(matched: str, pattern: re.Pattern[str]) -> str:
    """A pattern such as `will be refunded` asks for its own cues."""
    spelled = set(re.findall(r"[a-z]+", re.sub(r"\\[a-zA-Z]", " ", pattern.pattern).lower()))

    def kept(cue: re.Match[str]) -> str:
        return " " if spelled.issuperset(re.findall(r"[a-z]+", cue[0].lower())) else cue[0]

    return _VERB_CUE.sub(kept, _CLAUSE_CUE.sub(kept, matched))


def _is_question(before: str, after: str) -> bool:
    if not after.rstrip("\"') !").endswith("?"):
        return False
    if not CLAUSE_BREAK.search(after) and not _SECOND_QUESTION.search(after):
        return not re.search(r"\bnow that\b", before, re.IGNORECASE)
    return any(_INVERSION.match(clause + " ") for clause in CLAUSE_BREAK.split(before))


def _is_hedged(clause: str) -> bool:
    start = deed.end() if (deed := _SECOND_DEED.search(clause)) else 0
    cues = list(_VERB_CUE.finditer(clause, start))
    return _has_clause_cue(clause) or bool(cues and not _NEW_VERB.search(clause, cues[-1].end()))


def _has_clause_cue(clause: str) -> bool:
    for cue in _CLAUSE_CUE.finditer(clause):
        scope = clause[cue.end() :]
        deed = _OWN_DEED.search(scope)
        is_over = (
            deed and scope[: deed.start()].strip() and not _STILL_GOVERNED.search(scope, 0, deed.start())
        )
        is_negative_subject = re.search(r"\bno(?:ne|thing)?\Z", cue[0], re.IGNORECASE)
        if not is_over and not (
            is_negative_subject and re.search(r"\b(?:and|as) (?:your|the|it|i|we)\b", scope, re.I)
        ):
            return True
    return False


def _is_general(before: str, clause: str, rest: str) -> bool:
    """Whether it is a rule, such as "Tickets are refunded if the airline cancels"."""
    if not _PRESENT.search(clause) or re.search(r"\b(?:now|been)\b", clause, re.IGNORECASE):
        return False
    own_words = re.split(r"\band\b|\bknow\b", rest, maxsplit=1)[0]
    return bool(_HAS_CONDITION.search(own_words) or _OPENS_WITH_CONDITION.match(_IDIOM.sub("", before)))
