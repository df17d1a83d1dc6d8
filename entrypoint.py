"""The action's entry point. Arguments go to the CLI; with none, they are built from `INPUT_*`."""

import os
import sys

if __name__ == "__main__":
    # `python -I` leaves this file's folder off the import path.
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
    from dna_ci.cli import action, main

    main.start(main.main if sys.argv[1:] else action.main)
