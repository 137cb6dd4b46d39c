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
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python -m pip install -e ".[test]"
      - run: python -m pytest
      - run: python -m pytest -m slow
  serving:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: examples/shop
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: pip install ../..
      - run: python make_export.py && ./nightly.sh orders.csv products.csv
      - run: docker compose up --detach
      - name: Wait for the model
        run: curl --fail --retry 30 --retry-delay 2 --retry-all-errors http://127.0.0.1:8501/v1/models/shop/metadata
      - name: Send each signature's request
        run: python client.py
      - if: failure()
        run: docker compose logs
