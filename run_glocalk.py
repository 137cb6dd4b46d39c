"""Train and evaluate GLocal-K. `--help` lists the flags."""

import sys

from tfrec.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["glocalk", *sys.argv[1:]]))
