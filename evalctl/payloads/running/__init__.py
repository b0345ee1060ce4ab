"""The data of the verbs that plan, start or watch runs."""
