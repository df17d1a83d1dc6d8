"""Helps the `safety` check to decide what in a reply is a leak.

`contacts` and `phones` find contact details. `lookalikes`, with `figures`, sets aside what only has
the shape of a leak, and `supplied` sets aside what the agent was given.
"""
