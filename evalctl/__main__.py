"""`python -m evalctl`."""

from evalctl.cli.main import main

main()
