"""One conversation with a model, held within an allowance so that its cost has a bound beforehand."""

from msgspec import Struct, structs

from evalctl.files.hashing import canonical_json
from evalctl.models.chat import ChatMessage, ChatRequest, ModelReply, ToolMessage
from evalctl.models.model import Model, UsageMeter
from evalctl.models.prices import Price
from evalctl.scores.usage import Spend, TokenCounts, dollars

# What a provider adds around a prompt, such as its instructions for tools, and around each message.
_PROMPT_MARKUP_TOKENS = 1000
_MESSAGE_MARKUP_TOKENS = 50
# An ordinary call, for sizing an allowance. Its prompt has a token to every three bytes, and this history.
# Its reply is a sixteenth of the limit, so a model that is given more room to think is given more money.
_USUAL_BYTES_PER_TOKEN = 3
_USUAL_HISTORY_TOKENS = 4000
_USUAL_REPLIES_PER_LIMIT = 16


class Allowance(Struct, frozen=True, kw_only=True):
    """The most calls and money that one conversation with a model may use.

    `opening_tokens` is the most that the prompt and tools come to. With no price, `usd` is None.
    """

    calls: int
    usd: float | None
    opening_tokens: int


class OverAllowance(Exception):
    """The refusal to make a call that could take a conversation past its allowance."""


def trial_allowance(
    price: Price | None, opening_bytes: int, max_tokens: int, *, usual: int, most: int
) -> Allowance:
    """`most` calls, and the money for `usual` ordinary ones with no cache and one at its highest cost."""
    opening_tokens = opening_bytes + _PROMPT_MARKUP_TOKENS
    ordinary = TokenCounts(
        input_tokens=opening_bytes // _USUAL_BYTES_PER_TOKEN + _USUAL_HISTORY_TOKENS,
        output_tokens=max_tokens // _USUAL_REPLIES_PER_LIMIT,
    )
    usd = None if price is None else usual * price.cost(ordinary) + price.max_cost(opening_tokens, max_tokens)
    return Allowance(calls=most, usd=usd and round(usd, 9), opening_tokens=opening_tokens)


def byte_size(text: str) -> int:
    """The text's length in UTF-8. No token is shorter than a byte, so this bounds its tokens."""
    return len(text.encode(errors="surrogatepass"))


def most_tokens(prompt: str) -> int:
    """The most that a prompt can come to, with what a provider adds around it and around one message."""
    return byte_size(prompt) + _PROMPT_MARKUP_TOKENS + _MESSAGE_MARKUP_TOKENS


class Dialogue:
    """One conversation with a model: its history, and what it has used of its allowance.

    The history only grows, as signed thinking and prompt caches both need.
    """

    def __init__(
        self, model: Model, opening: ChatRequest, allowance: Allowance, role: str, meter: UsageMeter
    ) -> None:
        self._model, self._opening, self._allowance = model, opening, allowance
        self._role, self._meter, self._price = role, meter, model.price
        self._messages: list[ChatMessage] = []
        self._calls, self._usd = 0, 0.0
        self._prompt_tokens = allowance.opening_tokens  # The most that the next prompt can hold.

    def add(self, message: ChatMessage) -> None:
        self._messages.append(message)
        if isinstance(message, ToolMessage):
            texts = [output.text + output.call_id for output in message.outputs]
        else:
            texts = [message.text]
        self._prompt_tokens += sum(byte_size(text) + _MESSAGE_MARKUP_TOKENS for text in texts)

    async def ask(self, message: ChatMessage) -> ModelReply:
        """Raises OverAllowance rather than make a call that could go past the allowance."""
        self.add(message)
        self._require_room()
        self._calls += 1
        reply = await self._model.ask(
            structs.replace(self._opening, messages=self._messages), self._role, self
        )
        self._messages.append(reply)
        if prompt := reply.tokens.prompt_tokens:
            self._prompt_tokens = prompt + reply.tokens.output_tokens + _MESSAGE_MARKUP_TOKENS
        else:
            self._prompt_tokens += len(canonical_json([reply.text, reply.calls]))
        return reply

    def spend(self, spend: Spend) -> None:
        self._usd += spend.cost_usd or 0
        self._meter.spend(spend)

    def exclude_time(self, seconds: float) -> None:
        self._meter.exclude_time(seconds)

    def _require_room(self) -> None:
        calls, usd = self._allowance.calls, self._allowance.usd
        if self._calls >= calls:
            raise OverAllowance(f"It has made the {calls} calls that one trial allows.")
        if usd is None or self._price is None:
            return
        if self._usd + self._price.max_cost(self._prompt_tokens, self._opening.max_tokens) > usd:
            raise OverAllowance(
                f"It has cost {dollars(self._usd)}, and its next call could pass the {dollars(usd)} "
                "that one trial allows."
            )
