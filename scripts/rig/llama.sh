# shellcheck shell=bash
# The `llm` target and a judge against llama-server. This proves the protocols, and no judgement.

start_llama() {
  local prefix=${RIG_LLAMA:-$RIG/llama} model=SmolLM2-135M-Instruct port=$((RIG_PORT + 1))
  [ -x "$prefix/bin/llama-server" ] || micromamba create -y -q -p "$prefix" -c conda-forge 'llama.cpp=*=cpu*'
  need_model "$model"
  export OPENAI_BASE_URL=http://127.0.0.1:$port/v1 OPENAI_API_KEY=key-of-the-rig
  export ANTHROPIC_BASE_URL=http://127.0.0.1:$port ANTHROPIC_API_KEY=$OPENAI_API_KEY
  serve llama.log nice "$prefix/bin/llama-server" --model "$RIG/$model.gguf" --offline --host 127.0.0.1 \
    --port "$port" --api-key "$OPENAI_API_KEY" --ctx-size 2048 --parallel 1 --threads 1
  wait_for curl -sf "http://127.0.0.1:$port/health"
}

# quiz CODE SUITE OPTION...
quiz() {
  exits "$1" env -C quiz dna-ci check --suite "$2" --report ../report.json --concurrency 1 "${@:3}"
}

step_llama() {
  start_llama
  git init -q quiz && mkdir quiz/.dna && cp -R "$SRC/scripts/rig/quiz" quiz/.dna/
  commit quiz "Add the quiz"
  git -C quiz checkout -q -b feature

  quiz 0 answered --cache ../cache
  same "calls for an unchanged prompt" "$(reported .usage.calls)" 0

  sed -i 's/helpful/patient/' quiz/.dna/quiz/agents/tutor.yaml
  quiz 0 answered --cache ../cache --price smol=1/2
  same "passed on both sides" "$(reported '[.suites[].cases[] | select(.status == "passed" and .baseline_status == "passed")] | length')" 4
  same "tokens and cost are counted" "$(reported '.usage | [.input_tokens, .output_tokens, .cost] | all(. > 0)')" true
  ok "all three protocols and a judge answer, in $(reported .usage.calls) calls"

  quiz 0 answered --cache ../cache
  same "calls with a warm cache" "$(reported .usage.calls)" 0
  ok "an unchanged prompt and a warm cache make no call"

  quiz 3 unanswered --cache ../cache --baseline none
  has "the reply was cut off" report.json
  has "the judge gave no readable verdict" report.json
  ok "a cut-off reply and a cut-off judge are undecided"

  OPENAI_API_KEY=not-the-right-key quiz 3 unanswered --no-cache
  has "check OPENAI_API_KEY"
  same "calls with a wrong key" "$(reported .usage.calls)" 1
  ok "a wrong key stops the run at once"
}
