from dna_ci.cli.main import start

start()
