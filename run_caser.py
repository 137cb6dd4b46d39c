"""Train and evaluate Caser. `--help` lists the flags."""

import sys

from tfrec.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["caser", *sys.argv[1:]]))
