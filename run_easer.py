"""Train and evaluate EASE or EASER. `--help` lists the flags."""

import sys

from tfrec.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["easer", *sys.argv[1:]]))
