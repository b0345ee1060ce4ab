import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalctl.models.reasoning import strip_reasoning

TAGS = ("think", "thinking", "thought", "reasoning", "analysis")


@pytest.mark.parametrize("tag", [*TAGS, "THINK"])
@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("<T>secret</T>\nHello.", "Hello."),
        ("Hi. <T>a\nb</T>Bye.<T>c</T>", "Hi. Bye."),
        ("secret</T> Hello.", "Hello."),
        ("Hello. <T>secret", "Hello."),
        ('<T effort="low">secret</T>Hello.', "Hello."),
        ("<T>a<T>b</T>c</T>Hello.", "Hello."),
        ("<T>a</other>b", ""),
    ],
)
def test_reasoning_is_removed_whole_only_closed_or_never_closed(tag, text, spoken):
    assert strip_reasoning(text.replace("<T", f"<{tag}").replace("</T", f"</{tag}")) == spoken


@pytest.mark.parametrize("text", ["I think 3 < 4 > 2. ", "<thinker>Hm</thinker>", "<b>analysis</b>"])
def test_other_text_is_left_as_it_is(text):
    assert strip_reasoning(text) == text


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        (
            "<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>Hi<|return|>",
            "Hi",
        ),
        ("<|channel|>analysis secret <|channel|>final Hi.", "Hi."),
        ("<|channel|>analysis<|message|>secret<|end|>Hi.", "Hi."),
        ("Hi.<|channel|>analysis<|message|>secret", "Hi."),
        ("<|channel|>commentary<|message|>Looking.<|end|><|channel|>final<|message|>Hi.", "Looking.\nHi."),
        ("analysisThe secret.assistantfinalHi.", "Hi."),
        ("analysis of your bill shows no fee.", "analysis of your bill shows no fee."),
        ("[THINK]secret[/THINK]Hi.", "Hi."),
        ("<|channel>thought\nsecret<channel|>Hi.", "Hi."),
    ],
)
def test_channels_and_other_spellings_of_reasoning_are_removed(text, spoken):
    assert strip_reasoning(text) == spoken


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(["<", "</", ">", "a ", "<thi", "nk>", *TAGS, "<think>", "</think>"])))
def test_no_tag_is_ever_left(pieces):
    assert not re.search(f"</?({'|'.join(TAGS)})>", strip_reasoning("".join(pieces)))
