"""`python -m bsur` runs the command line."""

import sys

from bsur._cli import main

sys.exit(main())
