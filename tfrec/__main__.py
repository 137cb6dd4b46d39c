"""`python -m tfrec` is the `tfrec` command."""

import sys

from tfrec.cli.main import main

sys.exit(main())
