"""Model calls: one chat protocol, its providers, and their prices."""
