name: restore
description: Stands in for actions/cache/restore, with a folder as the store.
inputs:
  path: {description: The folder to fill.}
  key: {description: Not used.}
  restore-keys: {description: Prefixes. The newest archive of the first is taken.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        PREFIXES: ${{ inputs.restore-keys }}
      run: |
        newest=$(ls -t "/caches/${PREFIXES%%$'\n'*}"* 2>/dev/null | head -n 1) || true
        echo "restoring '$newest'"
        mkdir -p "$FOLDER"
        [ -z "$newest" ] || tar -C "$FOLDER" -xf "$newest"
