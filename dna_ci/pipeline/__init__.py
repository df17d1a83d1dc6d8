"""What each command does, as calls to the layers below, in order."""
