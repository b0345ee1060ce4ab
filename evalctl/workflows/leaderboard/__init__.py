"""`leaderboard`: several agents on one suite, each as an ordinary run, ranked."""
