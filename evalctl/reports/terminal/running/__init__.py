"""What the verbs that start or watch runs show in a terminal."""
