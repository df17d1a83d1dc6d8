#!/usr/bin/env bash
# Runs dna-ci against the real things that the test suite only imitates, and checks each result.
#
#   scripts/rig.sh [STEP...]     every step if none is named
#
#   lint       actionlint, zizmor and check-jsonschema on the actions and on every workflow
#   install    a wheel and a git URL in new venvs, and the pre-commit hook
#   composite  the composite action installs with uv from a mirror, and through a proxy
#   image      podman builds the Dockerfile and runs it on another user's workspace
#   act        `uses: ./` and `uses: ./composite` in a workflow
#   comment    the comment is posted to Gitea, edited and photographed
#   ledger     an override and a publish are verified by Gitea and pushed to it
#   llama      the `llm` target and a judge call llama-server, with a small model from Hugging Face
#   ollama     a larger model, of 1.8 GB, calls a tool and answers from its mocked result
#
# It needs root on Debian, and micromamba for the programs that Debian does not package.
#
#   RIG          the scratch folder, kept between runs: short, absolute and readable by all
#   RIG_TOOLS    a folder whose bin/ already has act, actionlint and gitea
#   RIG_PYTHONS  the interpreters that `install` uses, instead of conda-forge's 3.11 and 3.13
#   RIG_LLAMA    a folder whose bin/ already has llama-server
#   RIG_OLLAMA   a folder whose bin/ already has ollama
#   RIG_PORT     Gitea's port on 127.0.0.1; the other servers take the next two
set -euo pipefail
shopt -s inherit_errexit nullglob

STEPS=(lint install composite image act comment ledger llama ollama)

PROJECT=$(cd "$(dirname "$0")/.." && pwd)
RIG=${RIG:-${TMPDIR:-/tmp}/dna-ci-rig}
RIG_TOOLS=${RIG_TOOLS:-$RIG/tools}
RIG_PORT=${RIG_PORT:-18311} # Below the range that outgoing connections take their ports from.

for part in "$PROJECT"/scripts/rig/*.sh; do
  # shellcheck source=/dev/null
  source "$part"
done

[ $# -gt 0 ] || set -- "${STEPS[@]}"
for step; do
  [[ " ${STEPS[*]} " == *" $step "* ]] || fail "no step named $step; the steps are ${STEPS[*]}"
done

prepare
for step; do
  echo "== $step"
  # A subshell, so that each step stops its own servers and leaves no variable behind.
  (
    trap stop_servers EXIT
    WORK=$RIG/work/$step
    rm -rf "$WORK" && mkdir -p "$WORK" && cd "$WORK"
    "step_$step"
  )
done
echo "== passed: $*"
