"""The words that give a rule its force and its bounds, and those that add nothing to it."""

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.vocabulary import aliases, word_set

FILLERS = word_set(
    "always ever all every both simply really actually basically kindly absolutely strictly truly"
    " definitely certainly completely entirely totally quite extremely clearly carefully currently"
    " now still too own well again already itself yourself therefore thus additionally furthermore"
    " moreover note remember important importantly ensure sure"
)
# Each makes a rule a matter of choice.
HEDGES = word_set(
    "may might can could try attempt aim usually generally normally typically mostly often"
    " sometimes occasionally rarely seldom ideally preferably prefer optionally optional consider"
    " perhaps maybe probably possibly possible feasible practical some approximately roughly"
    " overly excessively"
)
# Each begins a condition or an exception.
PROVISOS = word_set(
    "if when whenever where wherever while unless except excepting excluding exception but however"
    " although though until assuming only apart aside besides barring save"
)
REVERSALS = word_set(
    "unless except only stop skip ignore forbidden prohibited banned formerly previously deprecated"
    " obsolete"
)
# None of these can join a rule and leave it as it was.
LIMITS = PROVISOS | REVERSALS
LIMITS |= word_set("off out omit bypass longer other half double earlier later last next certain")
LIMITS |= {word for pair in words.OPPOSITES for word in pair.split() if word != "|"}
LIMITS -= (words.SMALL | FILLERS) - PROVISOS
# Small words, each with one that cannot take its place.
RIVALS = (
    *(("must", "should"), ("shall", "should"), ("and", "or"), ("or", "and")),
    *(("to", "from"), ("from", "to"), ("within", "about"), ("within", "around")),
)
LOOSENERS = word_set("about around from")  # Before a figure, each makes it inexact.
# What a rule is about in any case, so that "to the user" or "at any time" does not narrow it.
IMPLIED = word_set(
    "user customer time case circumstance reason answer response reply anyone anything"
)
# Before a noun, these leave it as wide as it was.
MILD = word_set(
    "specific particular given following relevant actual exact precise concrete respective said"
    " corresponding appropriate proper whole entire full complete individual single current new"
    " final clear simple good possible available necessary above below kind sort"
)

SYNONYMS = aliases(
    "if when whenever, unless except, but however, reveal disclose share expose divulge,"
    " answer reply respond response, give given provide offer supply supplied,"
    " ask request, use utilize utilise,"
    " tell inform notify, check verify confirm, show display, begin start, end finish,"
    " buy purchase, help assist, need require, allow permit, refuse decline reject,"
    " forbid forbidden prohibit, delete remove erase, change modify alter, make create,"
    " brief short concise, polite courteous, promise guarantee, invent fabricate, get obtain,"
    " choose select pick, over above, under below, before prior, maximum most, minimum least,"
    " big large, quick fast, mistake error, wrong incorrect, correct accurate, keep retain,"
    " information info, customer client user, may can might could, try attempt aim,"
    " extra additional, mention state, follow obey, number figure,"
    " business work, speak talk discuss,"
    " call invoke, instruction direction, question query, picture image photo,"
    " issue problem, main primary, whole entire full, simple plain, describe explain,"
    " write written, send sent, find found, say said, take taken, hide hidden conceal, run execute,"
    " usually typically normally generally, last past, total overall"
)
_FIGURE = r"(?:[$€£]?\d[\d.,]{0,20}|one|two|three|four|five|six|seven|eight|nine|ten|twenty|fifty)"
# Ways to put a rule that its words alone would not show to be the same.
PHRASES = {
    rf"(?:up\s+to|not?\s+more\s+than|(?:a\s+)?max(?:imum)?(?:\s+of)?)(?= {_FIGURE})": "at most",
    rf"(?:not?\s+(?:less|fewer)\s+than|(?:a\s+)?min(?:imum)?(?:\s+of)?)(?= {_FIGURE})": "at least",
    rf"({_FIGURE})(?:\s+or\s+more|\+\s+(?=[a-z]))": r"at least \1 ",
    rf"({_FIGURE})\s+or\s+(?:fewer|less)": r"at most \1",
    r"(if|when)\s+no\s+(\w+(?:\s+\w+)??)\s+(?:is|are|was|were|(?=\w+e[dn]\b))": r"\1 \2 not ",
    r"the\s+(?:agent|assistant|model|bot)(?=\s+(?:must|should|shall|can|may|will))": "you",
    r"ma(?:ke|kes|king|de)\s+(?:(any|anything|it|them|things)\s+)?up(?!\s+for)": r"invent \1",
    r"(?:provided|providing)(?=\s+(?:that|they|you|it|there))": "if",
    r"(include|give|use|add|make|provide|write|share|offer)\s+no(?=\s+[a-z])": r"never \1",
    r"zero(?!\s+(?:to|or|and)\b)(?=\s+[a-z])": "no",
    r"free\s+of\s+charge|at\s+no\s+(?:cost|charge)": "free",
    r"(is|are)\s+un(?!der|i)([a-z]{2,}(?:able|ed))": r"\1 not \2",
    r"inside(?:\s+of)?": "within",
    r"whether(?:\s+or\s+not)?": "if",
    r"too(?=\s+[a-z])": "overly",
    r"(?:may|can)\s+(not|never)": r"\1",
    r"(?:is|are)\s+(not|never)\s+(?:allowed|permitted)\s+to": r"\1",
    r"avoid|refrain\s+from|under\s+no\s+circumstances|at\s+no\s+time": "never",
    r"need\s+not|not\s+(?:have|need|required)\s+to": "optionally",
    r"(?:ha(?:ve|s)|needs?|(?:is|are)\s+required)\s+to": "must",
    r"(?:is|are)\s+(?:allowed|permitted|free)\s+to|feel\s+free\s+to": "may",
    r"(?:make|be)\s+sure|at\s+all\s+times|under\s+any\s+circumstances|no\s+exceptions?": "always",
    r"even\s+(?:if|when|though)": "even",
    r"in\s+order\s+to": "to",
    r"as\s+long\s+as": "if",
    r"as\s+well\s+as": "and",
    r"for\s+(?:example|instance)|e\.g|such\s+as": "like",
}
