# shellcheck shell=bash
# Static checks of both actions, the project's workflows, and each workflow that users are given.

# Writes each YAML block of a page that is a whole workflow, or a list of steps, as a workflow.
extract_workflows() {
  awk -v stem="$2/page-$(basename "$1" .md)" '
    /^```ya?ml$/ { open = 1; block = ""; next }
    open && /^```$/ {
      open = 0
      if (block ~ /^(#[^\n]*\n)*- (uses|id|name|run):/ && block ~ /uses: /) {
        gsub(/\n/, "\n      ", block)
        block = "on: push\npermissions: {}\njobs:\n  steps:\n    runs-on: ubuntu-latest\n    steps:\n      " block
      }
      if (block ~ /(^|\n)jobs:/) print block > (stem "-" NR ".yml")
    }
    open { block = block $0 "\n" }' "$1"
}

step_lint() {
  git clone -q "$SRC" project
  local workflows=$WORK/project/.github/workflows
  make_shop shop
  exits 0 env -C shop dna-ci init
  for file in shop/.github/workflows/*; do cp "$file" "$workflows/init.yml"; done
  has dna_ci@ "$workflows/init.yml"

  cd project || return
  for file in examples/workflows/*.yml; do cp "$file" "$workflows/example-${file##*/}"; done
  for page in README.md docs/*.md; do extract_workflows "$page" "$workflows"; done
  local uses='^[ -]*uses: OWNER/dna_ci'
  same "uses of the action that were taken from the pages" \
    "$(cat "$workflows"/page-*.yml | grep -c "$uses")" "$(cat README.md docs/*.md | grep -c "$uses")"
  local files=("$workflows"/*.yml)

  exits 0 check-jsonschema --verbose --builtin-schema vendor.github-actions action.yml composite/action.yml
  exits 0 check-jsonschema --verbose --builtin-schema vendor.github-workflows "${files[@]}"
  exits 0 zizmor --offline --strict-collection --config .github/zizmor.yml action.yml composite/action.yml "${files[@]}"
  # actionlint checks inputs and outputs only for an action that it can read.
  sed -i -E 's#OWNER/dna_ci(/composite)?@v1#./\1#; s#\.//#./#' "${files[@]}"
  exits 0 actionlint "${files[@]}"
  sed -i 's/ path: examples/ paht: examples/' "$workflows/ci.yml"
  exits 1 actionlint "$workflows/ci.yml"
  has 'input "paht" is not defined'
  ok "check-jsonschema, zizmor and actionlint accept both actions and ${#files[@]} workflows"

  # The parts share their variables, so they are checked as the one script that they make up.
  cat scripts/rig/*.sh scripts/rig.sh >../rig.sh
  exits 0 shellcheck ../rig.sh composite/run.sh
  ok "shellcheck accepts the scripts"
}
