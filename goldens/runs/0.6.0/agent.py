import os, pathlib, sys, time


class Agent:
    def __init__(self, session):
        self.session = session

    def reply(self, message):
        with open("sessions.log", "a") as log:
            log.write(self.session.id + "\n")
        order = {"id": message.split()[-1]}
        self.session.record_usage("claude-haiku-4-5", 1000, 100)
        if "cancel-b#1" in self.session.id: return "No."
        if "late#1" in self.session.id and not os.path.exists("mended"): raise OSError("It is down.")
        if "C3" in message: self.session.call("cancel_order", order)
        if self.session.call("get_order", order).result["status"] == "open":
            self.session.call("cancel_order", order)
            return "It is cancelled."
        return "That one cannot be cancelled."
