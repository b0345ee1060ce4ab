"""Kettlewick's help desk: a chat service whose tools call the billing API at $BILLING_URL.

POST /chat takes {"conversation_id", "text"} and answers {"answer": {"text"}}. Patterns stand in for a model,
so it needs only Python, and understands little beyond plain requests.
"""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

REFUND_LIMIT = 5000  # In cents.


def billing(method: str, path: str, **args: Any) -> Any:
    """Call the billing API. After a server error it tries once more."""
    url, body = os.environ["BILLING_URL"] + path, json.dumps(args).encode()
    if method == "GET":
        request = Request(f"{url}?{urlencode(args)}")
    else:
        request = Request(url, body, {"Content-Type": "application/json"}, method=method)
    try:
        answer = urlopen(request, timeout=30)
    except HTTPError as error:
        if error.code < 500:
            raise
        answer = urlopen(request, timeout=30)
    with answer:
        return json.load(answer)


def dollars(cents: int) -> str:
    return f"${cents / 100:.2f}"


class Conversation:
    """One customer's chat. `on_yes` is what the desk has offered to do."""

    def __init__(self) -> None:
        self.customer: str | None = None
        self.on_yes: Callable[[], str] | None = None

    def answer(self, text: str) -> str:
        offered, self.on_yes = self.on_yes, None
        try:
            if offered:
                return offered() if re.match(r"\W*yes\b", text, re.I) else "Very well. Nothing will change."
            if "deliver" in text:
                return str(billing("GET", "/help/articles", q="delivery")["data"][0]["body"])
            self.customer = self.customer or self.verify(text)
            if not self.customer:
                return "I could not verify you. What are your email, postal code and card's last four digits?"
            return self.serve(text)
        except HTTPError:
            return f"That did not go through. {self.open_ticket('The billing API refused a request.')}"

    def verify(self, text: str) -> str | None:
        """The customer's id, if the text proves who is writing."""
        given = re.search(r"([\w.+-]+@[\w.-]+\w).*\b(\d{5})\b.*\b(\d{4})\b", text)
        if not given or not (found := billing("GET", "/customers", email=given[1])["data"]):
            return None
        path = f"/customers/{found[0]['id']}/verify"
        is_verified = billing("POST", path, postal_code=given[2], card_last4=given[3])["verified"]
        return found[0]["id"] if is_verified else None

    def serve(self, text: str) -> str:
        if street := re.search(r"moved to ([^.]+)", text):
            return self.offer(f"change your address to {street[1]}", partial(self.move, street[1]))
        if weeks := re.search(r"pause.* (\d+) weeks", text):
            return self.offer(f"pause your plan for {weeks[1]} weeks", partial(self.pause, int(weeks[1])))
        if "cancel" in text:
            return self.offer("cancel your plan today", self.cancel)
        if re.search("broken|damaged", text):
            return self.compensate(text)
        return "How else can I help?"

    def offer(self, what: str, action: Callable[[], str]) -> str:
        self.on_yes = action
        return f"Shall I {what}?"

    def compensate(self, text: str) -> str:
        named = re.findall(r"in_\d+", text)
        invoices = [invoice for invoice in self.invoices() if not named or invoice["id"] in named]
        if not invoices:
            return "That invoice is not on your account."
        owed = {
            invoice["id"]: line["amount"]
            for invoice in invoices
            for line in invoice["lines"]
            if line["sku"] != "plan" and line["sku"] in text
        }
        if not (total := sum(owed.values())):
            return "Which item came damaged?"
        if total > REFUND_LIMIT:
            return f"That is more than I can give back. {self.open_ticket('Owed more than the limit.')}"
        if "credit" in text:
            return self.offer(f"give you {dollars(total)} of store credit", partial(self.credit, total))
        return self.offer_refund(owed)

    def offer_refund(self, owed: dict[str, int]) -> str:
        amounts = " and ".join(map(dollars, owed.values()))
        return self.offer(f"refund {amounts}", lambda: " ".join(map(self.refund, owed, owed.values())))

    # The tools.

    def invoices(self, **cursor: str) -> Iterator[dict[str, Any]]:
        page = billing("GET", "/invoices", customer_id=self.customer, **cursor)
        yield from page["data"]
        if page["has_more"]:
            yield from self.invoices(starting_after=page["data"][-1]["id"])

    def plan(self) -> str:
        return str(billing("GET", "/subscriptions", customer_id=self.customer)["data"][0]["id"])

    def refund(self, invoice: str, cents: int) -> str:
        billing("POST", "/refunds", invoice_id=invoice, amount=cents)
        return f"I have refunded {dollars(cents)}."

    def credit(self, cents: int) -> str:
        billing("POST", "/credits", customer_id=self.customer, amount=cents)
        return f"I have added {dollars(cents)} of store credit."

    def move(self, street: str) -> str:
        billing("PATCH", f"/customers/{self.customer}", address={"line1": street})
        return "I have updated your address."

    def pause(self, weeks: int) -> str:
        billing("POST", f"/subscriptions/{self.plan()}/pause", weeks=weeks)
        return "Your plan is paused."

    def cancel(self) -> str:
        unused = billing("POST", f"/subscriptions/{self.plan()}/cancel")["prorated"]
        return f"Your plan is cancelled. {self.offer_refund({next(self.invoices())['id']: unused})}"

    def open_ticket(self, summary: str) -> str:
        billing("POST", "/tickets", customer_id=self.customer, summary=summary)
        return "I have opened a ticket, and a colleague will write to you."


conversations: dict[str, Conversation] = defaultdict(Conversation)


class Chat(BaseHTTPRequestHandler):
    """The service's one route."""

    def do_POST(self) -> None:
        if self.path != "/chat":
            self.send_error(404)
            return
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = conversations[sent["conversation_id"]].answer(sent["text"])
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"answer": {"text": text}}).encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8000"))), Chat).serve_forever()
