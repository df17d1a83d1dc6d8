- id: dna-ci-validate
  name: dna-ci validate
  description: Validate the DNA scopes of the repository.
  entry: dna-ci validate
  language: python
  # Deleting a skill breaks the agents that name it, and pre-commit does not list deleted files.
  always_run: true
  pass_filenames: false
