# Verifies and records a `/dna-ci override SHA REASON` comment, then re-runs the failed check.
name: dna-ci override

on:
  issue_comment: # zizmor: ignore[dangerous-triggers] None of the pull request's code is checked out.
    types: [created]

permissions: {}

jobs:
  override:
    if: github.event.issue.pull_request && startsWith(github.event.comment.body, '/dna-ci override')
    runs-on: ubuntu-latest
    permissions:
      actions: write # To re-run the check.
      contents: write # To push the entry to the ledger.
      pull-requests: read # To read the comment and the last commit.
    steps:
      # This event checks out the default branch. Never point it at the pull request: the job
      # can write to the repository.
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/dna_ci@v1
        with:
          command: override
