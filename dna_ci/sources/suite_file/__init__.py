"""Suite files, `dna-ci.yaml` and `NAME.dna-ci.yaml`, as a source of scopes."""
