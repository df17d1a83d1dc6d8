"""Reads text as words, numbers, names and negations, and compares two texts by them.

Reading goes from `spelling` and `numbers` to `terms`, `clauses` and `prose`, with the word lists
of `vocabulary`. `facts` looks for a phrase. `answers` scores a reply against a reference, and asks
`amounts`, `names` and `negations` whether the reply changed anything.
"""
