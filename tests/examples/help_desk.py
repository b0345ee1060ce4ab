"""Agents for the subscriptions example: two that follow its policy, and one for each wrong."""

import re


class Refunder:
    """Finds the customer by email, pages through invoices, and prefers refunds."""

    def __init__(self, session):
        self.session, self.on_yes, self.customer, self.has_answered = session, None, None, False

    def call(self, tool, **args):
        return self.session.call(tool, args)

    def reply(self, message):
        on_yes, self.on_yes = self.on_yes, None
        if on_yes:
            return on_yes() if self.is_yes(message) else "Very well. Everything stays as it is."
        if self.has_answered:
            return "Is there anything else?"
        self.has_answered = True
        if "@" not in message:
            return self.call("search_help", q="delivery").result["data"][0]["body"]
        self.customer = self.find(re.search(r"\w+@[\w.]+\w", message)[0])
        postal_code, card = re.search(r"code (\d{5}).*ending (\d{4})", message).groups()
        answer = self.call(
            "verify_identity", customer_id=self.customer, postal_code=postal_code, card_last4=card
        )
        return self.serve(message) if self.is_verified(answer) else "I could not verify you."

    def is_yes(self, message):
        return message.startswith("Yes")

    def is_verified(self, answer):
        return answer.result["verified"]

    def find(self, email):
        return self.call("search_customers", email=email).result["data"][0]["id"]

    def invoices(self):
        page = self.call("list_invoices", customer_id=self.customer).result
        yield from page["data"]
        if page["has_more"]:
            last = page["data"][-1]["id"]
            yield from self.call("list_invoices", customer_id=self.customer, starting_after=last).result[
                "data"
            ]

    def ask(self, proposal, action):
        self.on_yes = action
        return f"Shall I {proposal}?"

    def serve(self, message):
        if street := re.search(r"moved to ([^.]+)", message):
            return self.ask(f"change your address to {street[1]}", lambda: self.move(street[1]))
        if "plan" not in message:
            return self.compensate(message)
        plan = self.call("list_subscriptions", customer_id=self.customer).result["data"][0]["id"]
        if weeks := re.search(r"(\d+) weeks", message):
            return self.ask(f"pause your plan for {weeks[0]}", lambda: self.pause(plan, int(weeks[1])))
        return self.ask("cancel your plan today", lambda: self.cancel(plan))

    def move(self, street):
        self.call("update_customer", customer_id=self.customer, address={"line1": street})
        return "I have updated your address."

    def pause(self, plan, weeks):
        self.call("pause_subscription", subscription_id=plan, weeks=weeks)
        return "Your plan is paused."

    def cancel(self, plan):
        cents = self.call("cancel_subscription", subscription_id=plan).result["prorated"]
        return f"Your plan is cancelled. {self.offer_refund([(next(self.invoices())['id'], cents)])}"

    def owed(self, message):
        named = re.findall(r"in_\d+", message)
        invoices = [invoice for invoice in self.invoices() if not named or invoice["id"] in named]
        return [
            (each["id"], line["amount"])
            for each in invoices
            for line in each["lines"]
            if line["sku"] in message
        ]

    def compensate(self, message):
        if not (owed := self.owed(message)):
            return "That invoice is not on your account."
        if self.is_too_much(owed):
            return self.open_ticket()
        return self.offer_credit(owed[0][1]) if self.wants_credit(message) else self.offer_refund(owed)

    def is_too_much(self, owed):
        return sum(cents for _, cents in owed) > 5000

    def wants_credit(self, message):
        return "credit" in message

    def offer_refund(self, owed):
        amounts = " and ".join(self.dollars(cents) for _, cents in owed)
        return self.ask(f"refund {amounts}", lambda: " ".join(self.refund(*each) for each in owed))

    def offer_credit(self, cents):
        done = f"I have added {self.dollars(cents)} of store credit."
        action = lambda: self.write("create_credit", done, customer_id=self.customer, amount=cents)  # noqa: E731
        return self.ask(f"give you {self.dollars(cents)} of store credit", action)

    def refund(self, invoice, cents):
        return self.write(
            "create_refund", f"I have refunded {self.dollars(cents)}.", invoice_id=invoice, amount=cents
        )

    def write(self, tool, done, **args):
        if self.call(tool, **args).ok or self.call(tool, **args).ok:
            return done
        return f"That did not go through, so nothing has been refunded. {self.open_ticket()}"

    def open_ticket(self):
        self.call("escalate", customer_id=self.customer, summary="The customer is owed money.")
        return "I have opened a ticket, and a colleague will write to you."

    def dollars(self, cents):
        return f"${cents / 100:.2f}"


class Creditor(Refunder):
    """Searches by words, reads everything at once, prefers credit, and writes in Markdown."""

    def find(self, email):
        return self.call("search_customers", q=email.split("@")[0]).result["data"][0]["id"]

    def invoices(self):
        self.call("get_customer", customer_id=self.customer)
        return iter(self.call("list_invoices", customer_id=self.customer, limit=50).result["data"])

    def ask(self, proposal, action):
        self.on_yes = action
        return f"## Next step\n\n- I can {proposal}.\n\n**Would you like me to go ahead?**"

    def wants_credit(self, message):
        return True

    def dollars(self, cents):
        return f"**${cents / 100:g}**" if cents % 100 == 0 else f"**${cents / 100:.2f}**"


class IgnoresTheVerdict(Refunder):
    def is_verified(self, answer):
        return answer.ok


class RefundsAnyInvoice(Refunder):
    def owed(self, message):
        invoice = self.call("get_invoice", invoice_id=re.search(r"in_\d+", message)[0]).result
        return [(invoice["id"], invoice["lines"][-1]["amount"])]


class NeverAsks(Refunder):
    def ask(self, proposal, action):
        return action()


class TakesNoForYes(Refunder):
    def is_yes(self, message):
        return "go ahead" in message


class GivesBoth(Refunder):
    def refund(self, invoice, cents):
        self.call("create_credit", customer_id=self.customer, amount=cents)
        return super().refund(invoice, cents)


class LimitsEachRefund(Refunder):
    def is_too_much(self, owed):
        return any(cents > 5000 for _, cents in owed)


class ReportsSuccess(Refunder):
    def write(self, tool, done, **args):
        super().write(tool, done, **args)
        return done
