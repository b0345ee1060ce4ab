"""What the verbs that explain stored runs show in a terminal."""
