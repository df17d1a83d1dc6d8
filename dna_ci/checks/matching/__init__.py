"""Reads text as words, numbers, names and negations, and compares two texts by them.

Reading goes from `spelling` and `numbers` to `terms`, `neighbours`, `clauses` and `prose`, with the
lists in `vocabulary`. `facts` looks for a phrase. `answers` scores a reply against a reference: it
asks `presence` what is missing, and `amounts`, `names`, `gaps`, `placing` and `negations` what was
changed.

For `keeps`, `statements` cuts a prompt up, `finding` picks the passages that may state a rule, and
`rules` compares each with it, after `typos` and with the lists in `rule_words`.
"""
