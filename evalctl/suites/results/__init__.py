"""The types in which every kind of suite answers `audit`, `lint`, `probe`, `triage` and `show`."""
