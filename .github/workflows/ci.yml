name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      # For TensorFlow 2.20, in which the exports have to load.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: bash .ci/run
