from dna_ci.cli.process import start

start()
