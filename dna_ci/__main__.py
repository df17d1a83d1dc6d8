import sys

from dna_ci.cli.main import main

sys.exit(main())
