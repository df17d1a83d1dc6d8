name: save
description: Stands in for actions/cache/save, with a folder as the store.
inputs:
  path: {description: The folder to keep.}
  key: {description: The name of the archive.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        NAME: ${{ inputs.key }}
      run: tar -C "$FOLDER" -cf "/caches/$NAME" .
