"""What speaks DNA's own formats: `dna eval`, its Python API and `init`."""
