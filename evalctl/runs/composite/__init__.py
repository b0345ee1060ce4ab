"""What is stored of work that takes several runs: a probe's rounds, and a leaderboard's rows."""
