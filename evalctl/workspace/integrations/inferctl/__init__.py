"""`--inferctl-task`: records which model inferctl would route a task to. It never stops a run."""
