"""Train and evaluate AutoRec. `--help` lists the flags."""

import sys

from tfrec.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["autorec", *sys.argv[1:]]))
