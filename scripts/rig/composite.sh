# shellcheck shell=bash
# composite/run.sh with the real uv, on a runner that gets its packages from a mirror on loopback.

# make_mirror: a folder for each package, whose listing is the page that an index would have.
make_mirror() {
  exits 0 pip download --no-deps --only-binary=:all: -d wheels -r "$SRC/requirements.txt" -r "$SRC/composite/uv.txt"
  for file in wheels/*.whl; do
    local name=${file#wheels/}
    name=$(tr 'A-Z_' 'a-z-' <<<"${name%%-*}")
    mkdir -p "mirror/$name" && mv "$file" "mirror/$name/"
  done
}

# cold_step PIP_SETTINGS: a new job, on a runner that has this pip.conf.
cold_step() {
  rm -rf temp && mkdir temp
  printf '[global]\nno-cache-dir = true\n%s\n' "$1" >pip.conf
  exits 1 env -i -C shop PATH="$PATH" HOME="$WORK" PIP_CONFIG_FILE="$WORK/pip.conf" RUNNER_TEMP="$WORK/temp" \
    GITHUB_ACTION_PATH="$SRC/composite" GITHUB_OUTPUT="$WORK/temp/output" bash "$SRC/composite/run.sh"
  same "the verdict" "$(output verdict temp/output)" regression
}

installer() { cat temp/dna-ci-venv/lib/*/site-packages/certifi-*/INSTALLER; }

step_composite() {
  local mirror=http://127.0.0.1:$((RIG_PORT + 1)) proxy=$((RIG_PORT + 2))
  make_mirror
  serve mirror.log python -m http.server --bind 127.0.0.1 --directory mirror "${mirror##*:}"
  wait_for curl -sf "$mirror"
  make_shop shop
  plant_modules shop
  # Reading any of these would stop the installer.
  for file in uv.toml pyproject.toml pip.conf .python-version; do echo '[ not a setting' >"shop/$file"; done

  cold_step "index-url = $mirror"
  same "the installer" "$(installer)" uv
  has pyyaml- mirror.log
  ok "uv installs from pip's mirror, and reads no setting of the checkout"

  need_packages tinyproxy-bin
  printf 'Listen 127.0.0.1\nPort %s\n' "$proxy" >proxy.conf
  serve proxy.log stdbuf -oL tinyproxy -d -c proxy.conf
  wait_for curl -sf --proxy "http://127.0.0.1:$proxy" "$mirror"
  cold_step "index-url = $mirror"$'\n'"proxy = http://127.0.0.1:$proxy"
  same "the installer" "$(installer)" uv
  has pyyaml- proxy.log
  ok "uv goes through pip's proxy"

  rm -r mirror/uv
  cold_step "index-url = $mirror"
  same "the installer" "$(installer)" pip
  ok "pip installs from a mirror that has no uv"
}
