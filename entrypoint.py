"""The action's entry point. Arguments go to the CLI; with none, they are built from `INPUT_*`."""

import os
import sys

if __name__ == "__main__":
    # This folder is on the import path only to find dna_ci: under `uses: ./` it is the checkout.
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path.insert(0, here)
    __import__("dna_ci")
    sys.path[:] = [folder for folder in sys.path if folder != here]

    from dna_ci.cli.process import start

    start("main" if sys.argv[1:] else "action")
