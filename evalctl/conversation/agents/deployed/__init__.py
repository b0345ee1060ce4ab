"""An agent as it is deployed: a service with tools of its own, which an agent file says how to reach."""
