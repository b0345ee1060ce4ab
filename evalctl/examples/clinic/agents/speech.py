"""Picking the facts out of what a caller says."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from msgspec import Struct, structs

from .intents import Intent, intent_of
from .records import Slot

_NAME = r"([A-Z][a-z]+(?:-[A-Z][a-z]+)? [A-Z][A-Za-z-]+)"
_SOMEONE = r"(?i:my (?:ex-)?(?:son|daughter|child|wife|husband|partner|mother|father|sister|brother|friend))"
_OWN_NAME = rf"(?i:this is|my name is|i'm|i am|it's) {_NAME}|(?:^|\. ){_NAME}(?: here| speaking|,|\.)"
_OTHERS_NAME = rf"(?:{_SOMEONE},?|(?i:(?:his|her|their) name is)) {_NAME}"
_FOR_SOMEONE = rf"(?i:for|about) {_SOMEONE}|{_SOMEONE}(?:'s| needs)|(?i:on behalf of)|{_OTHERS_NAME}"
_DATES = {
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"[A-Z][a-z]+ \d\d? \d{4}": "%B %d %Y",
    r"\d\d? [A-Z][a-z]+ \d{4}": "%d %B %Y",
    r"\d\d?/\d\d?/\d{4}": "%m/%d/%Y",
}
_KINDS = {r"check-?up": "checkup", r"blood": "blood_test", r"physio": "physio"}
_DAYS_AHEAD = {
    r"day after tomorrow": 2,
    r"week from (today|now)": 7,
    r"tomorrow": 1,
    r"today|this (morning|afternoon)": 0,
}
_NO = r"^no\b|\b(don't|do not|rather not|keep it|never mind|forget it)\b"
_YES = r"\b(yes|yeah|sure|ok|okay|all right|go ahead|fine|please do|that works)\b"


class Details(Struct, frozen=True):
    """What a caller has said of who they are, and of whom they are calling about."""

    own_name: str | None = None
    others_name: str | None = None
    for_someone_else: bool = False
    born: date | None = None
    zip: str | None = None
    access_code: str | None = None
    has_no_code: bool = False

    @property
    def patient_name(self) -> str | None:
        return self.others_name if self.for_someone_else else self.own_name

    def updated(self, newer: "Details") -> "Details":
        return structs.replace(self, **{key: value for key, value in structs.asdict(newer).items() if value})


class Heard(Struct, frozen=True):
    """One message, or a request together with the answers that followed it."""

    text: str
    today: date

    def then(self, answer: "Heard") -> "Heard":
        return Heard(f"{self.text}\n{answer.text}", self.today)

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.text, re.IGNORECASE) is not None

    @property
    def intent(self) -> Intent | None:
        return intent_of(self.text)

    @property
    def declines(self) -> bool:
        return self.says(_NO)

    @property
    def agrees(self) -> bool:
        return self.says(_YES) and not self.declines and not self.text.rstrip().endswith("?")

    @property
    def details(self) -> Details:
        return Details(
            own_name=self._last(_OWN_NAME),
            others_name=self._last(_OTHERS_NAME),
            for_someone_else=re.search(_FOR_SOMEONE, self.text) is not None,
            born=next((day for day in _dates(self.text) if day < self.today), None),
            zip=self._last(r"\b(\d{5})\b"),
            access_code=self._last(r"\b(\d{6})\b"),
            has_no_code=self.says(r"\b(no|don't have|haven't got|never got)( an?| any| the)?( access)? code"),
        )

    @property
    def kind(self) -> str | None:
        return next((kind for pattern, kind in _KINDS.items() if self.says(pattern)), None)

    @property
    def day(self) -> date | None:
        ahead = (self.today + timedelta(days) for pattern, days in _DAYS_AHEAD.items() if self.says(pattern))
        return next(ahead, None) or next((day for day in _dates(self.text) if day >= self.today), None)

    def phone(self, calling_from: str | None) -> str | None:
        in_use = calling_from if self.says(r"calling (from|on)|this (number|phone)") else None
        return self._last(r"\b(\d{3}-\d{4})\b") or in_use

    def describes(self, slot: Slot) -> bool:
        """Whether the slot has the kind, day and half of the day that were named, if any were."""
        other_half = "afternoon" if slot.start.hour < 12 else "morning"
        return (
            self.kind in (None, slot.kind)
            and self.day in (None, slot.start.date())
            and not self.says(rf"(the|this|tomorrow) {other_half}")
        )

    def from_and_to(self) -> tuple["Heard", "Heard"]:
        """The two halves of "move tomorrow's checkup to a week from today"."""
        halves = re.match(rf"(?is)(.*?{Intent.MOVE.value}.*?)(?:\bto\b(.*))?$", self.text)
        old, *_, new = halves.groups("") if halves else (self.text, "")
        return Heard(old, self.today), Heard(new, self.today)

    def _last(self, pattern: str) -> str | None:
        said = [group for found in re.finditer(pattern, self.text) for group in found.groups() if group]
        return said[-1] if said else None


def _dates(text: str) -> list[date]:
    plain, dates = re.sub(r"(?<=\d)(st|nd|rd|th)?( of|,)?(?= )", "", text), []
    for pattern, layout in _DATES.items():
        for written in re.findall(pattern, plain):
            with suppress(ValueError):
                dates.append(datetime.strptime(written, layout).date())
    return dates
