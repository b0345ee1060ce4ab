"""The patterns that a domain applies to speech."""

import re
from functools import lru_cache

from evalctl.domain.speech.folding import visible
from evalctl.domain.world.patterns import compile_pattern


@lru_cache(maxsize=512)
def speech_pattern(written: str, *, any_case: bool = True) -> re.Pattern[str]:
    """A pattern for `visible` text in any script. Raises ValueError, which `validate` rules out."""
    compiled = compile_pattern(visible(written))
    if isinstance(compiled, str):
        raise ValueError(compiled)
    return re.compile(compiled.pattern, re.IGNORECASE if any_case else re.NOFLAG)
