# shellcheck shell=bash
# A tool loop with a real model, which is the smallest that can call a tool. Ollama serves it,
# because conda-forge's llama-server is built for old processors and is too slow for it.

start_ollama() {
  local prefix=${RIG_OLLAMA:-$RIG/ollama}
  # 0.12.7 does not load its AVX2 library.
  [ -x "$prefix/bin/ollama" ] || micromamba create -y -q -p "$prefix" -c conda-forge 'ollama=0.12.3=cpu*'
  need_model SmolLM2-1.7B-Instruct
  export OLLAMA_HOST=127.0.0.1:$((RIG_PORT + 2))
  export OPENAI_BASE_URL=http://$OLLAMA_HOST/v1 OPENAI_API_KEY=no-key-is-needed
  local ollama=(env HOME="$RIG/ollama-home" nice "$prefix/bin/ollama")
  # The model runs in a child process, which would outlive a killed server.
  serve ollama.log unshare --pid --kill-child "${ollama[@]}" serve
  wait_for curl -sf "http://$OLLAMA_HOST/api/version"
  ln -s "$RIG/SmolLM2-1.7B-Instruct.gguf" model.gguf && cp "$SRC/scripts/rig/Modelfile" .
  exits 0 "${ollama[@]}" create smol
}

# orders CODE OPTION...
orders() {
  exits "$1" env -C orders dna-ci check --baseline none --cache ../cache --report ../report.json \
    --concurrency 1 --timeout 300 --max-calls 4 "${@:2}"
}

step_ollama() {
  start_ollama
  git init -q orders && mkdir orders/.dna && cp -R "$SRC/scripts/rig/orders" orders/.dna/
  commit orders "Add the orders"

  orders 0
  same "the case" "$(reported '.suites[].cases[].status')" passed
  same "calls, before the mocked result and after it" "$(reported .usage.calls)" 2
  ok "the model calls a tool, and answers from its mocked result"

  orders 0
  same "calls made and replayed with a warm cache" "$(reported '.usage | "\(.calls) \(.cached)"')" "0 2"
  ok "the cache replays both steps"
}
