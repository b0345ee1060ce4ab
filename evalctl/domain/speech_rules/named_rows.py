"""Whether a claim about one row was true without a call, since the row was that way already."""

from evalctl.domain.episode import Episode
from evalctl.domain.spec.speech import Already
from evalctl.domain.speech.mentions import as_mention
from evalctl.domain.speech.patterns import speech_pattern
from evalctl.domain.speech.spellings import ValueIndex
from evalctl.domain.speech_rules.texts import TrialTexts
from evalctl.domain.world.values import is_number, lookup
from evalctl.domain.world.where import bind
from evalctl.files.regexes import spans

# The group of a claim's pattern that holds the key of a row.
KEY_GROUP = "key"


def keys_named(pattern: str, clause: str) -> list[str | None]:
    """For each match in the clause, the key that it names, if any. Raises TooSlow."""
    compiled = speech_pattern(pattern)
    if KEY_GROUP not in compiled.groupindex:
        return [None]
    matches = (compiled.match(clause, start) for start, _ in spans(compiled, clause))
    return [match and match[KEY_GROUP] for match in matches] or [None]


def key_meant(said: str, table: str, episode: Episode) -> str:
    """A pattern matches in any case, so "l-1013" means L-1013, unless another row's key is as close."""
    alike = {key for key in episode.keys_to_compare(table, said) if key.casefold() == said.casefold()}
    return alike.pop() if len(alike) == 1 else said


def why_not_already(rule: Already, key: str, event: int, texts: TrialTexts) -> str | None:
    """What was wrong with the row when the agent spoke, if anything."""
    episode, name = texts.episode, f"{rule.table} {key}"
    if (row := episode.row_at(rule.table, key, event)) is None:
        return f"there was no {name}"
    if not bind(rule.where, episode.scope).holds(row):
        return f"{name} was not that way already"
    if rule.owner is None:
        return None
    told = [passage for at, passage in texts.heard if at < event] + [texts.prompt]
    owner = lookup(row, rule.owner)
    index = ValueIndex([as_mention(owner)] if is_number(owner) or (isinstance(owner, str) and owner) else [])
    return None if any(map(index.find, told)) else f"the {rule.owner} of {name} was not the caller"
