"""The data of the verbs that explain stored runs."""
