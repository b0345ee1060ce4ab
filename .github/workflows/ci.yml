name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/setup-node@v7
        with:
          node-version: "20"
      # .ci/run installs a browser only as root. The runner's image has Chrome, and Ubuntu's Chromium is a snap.
      - name: Find the browser
        run: |
          google-chrome --version
          echo "CHROMIUM=$(command -v google-chrome)" >> "$GITHUB_ENV"
      # Ubuntu 24.04 keeps user namespaces from programs that have no AppArmor profile.
      - name: Install bubblewrap
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
