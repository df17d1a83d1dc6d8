# Gives pull requests from forks their comment. A fork's job has a read-only token, so the gate
# saves its report and this job posts it. The gate's workflow has these steps:
#
#   - uses: OWNER/dna_ci@v1
#     with:
#       report: dna-ci-report.json
#   - uses: actions/upload-artifact@v7
#     if: ${{ !cancelled() }}
#     with:
#       name: dna-ci-report
#       path: dna-ci-report.json
name: dna-ci comment

# This job checks nothing out and runs nothing of the fork's. dna-ci validates the report, renders
# it anew as inert text, and asks GitHub which pull request the run was for.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [dna-ci] # The `name` of the gate's workflow.
    types: [completed]

permissions: {}

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.head_repository.full_name != github.repository &&
      contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    permissions:
      actions: read # To download the report.
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dna-ci-report
          path: report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: OWNER/dna_ci@v1
        with:
          command: comment report/dna-ci-report.json
