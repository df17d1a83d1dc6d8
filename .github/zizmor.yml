rules:
  unpinned-uses:
    config:
      # Actions are named by their publishers' release tags, not by commit.
      policies:
        actions/*: ref-pin
        docker/*: ref-pin
        pypa/*: ref-pin
        # The placeholder that the docs use for this action's own address.
        OWNER/*: ref-pin
  self-repository:
    # The project's gate has to run the checked-out action, which `uses: ./` does on every runner.
    disable: true
