"""The words that have a role of their own, in lower case and without accents."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def aliases(groups: str) -> dict[str, str]:
    """Maps each word to the first of its group. Commas part the groups."""
    return {word: group.split()[0] for group in groups.split(",") for word in group.split()}


ARTICLES = word_set("a an the")
BE = word_set("am is are was were be been being")
AUXILIARIES = BE | word_set(
    "do does did has have had can could will would shall should may might must"
)
WEAK_PREPOSITIONS = word_set("of in on at for with by")
PREPOSITIONS = WEAK_PREPOSITIONS | word_set(
    "to from as into onto about around within during through upon via per than up until since"
)
# Each of these begins a clause.
CONJUNCTIONS = word_set(
    "and but because if unless although though while whereas which who when where so however that"
)
SMALL = (ARTICLES | AUXILIARIES | PREPOSITIONS) | word_set(
    "or i me my we us our you your he him his she her it its they them their this these those there"
    " here what how why whom whose also just very then please any some such each approximately"
    " roughly mr mrs ms dr sir"
)
# Titles, whose full stop ends no sentence.
TITLES = word_set("mr mrs ms dr prof st mt jr sr vs")

NEGATIONS = word_set("not no never none nothing nobody nowhere neither nor unable")
FOREIGN_NEGATIONS = word_set(
    "nicht kein keine keinen keinem keiner nie niemals pas jamais aucun aucune nao nunca niet geen"
    " inte ikke degil не нет ні δεν لا ليس لن לא नहीं मत 不 没 沒 未 無 无 非 안 못"
    " ない ません なかった"
)
WITHOUT = word_set("without instead except excluding sans ohne sem senza без")
# What follows a negation that denies nothing, as in "not only" and "no problem".
IDIOMS = word_set("only forget hesitate worry problem question matter doubt wonder exceed until")
# "Not after 30 days" and "not without a receipt" agree with "for 30 days with a receipt".
EXCEPTIONS = word_set("after beyond past outside without older")
NEGATIVE_WORDS = word_set(
    "ineligible invalid impossible incorrect inactive illegal incompatible incomplete insufficient"
    " inaccessible inapplicable insecure unsafe unpaid unknown untrue unnecessary unlikely unfit"
    " unsuccessful unlawful"
)

MONTHS = aliases(
    "january jan, february feb, march mar, april apr, may, june jun, july jul, august aug,"
    " september sep sept, october oct, november nov, december dec"
)
WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
CURRENCIES = aliases(
    "dollar $ usd, euro € eur, pound £ gbp, yen ¥ jpy, rupee ₹ inr, won ₩ krw, ruble ₽ rub, cad,"
    " aud, chf, cny"
)
PERIODS = aliases(
    "minute, hour hourly, day daily, week weekly, month monthly, year yearly annual annually,"
    " decade, century"
)
# These are units only after a number.
UNITS = (CURRENCIES | PERIODS) | aliases(
    "second sec s, millisecond ms, minute min, hour hr h, week wk, month mo, year yr, am, pm,"
    " percent % pct, cent ¢, degree °, celsius c centigrade, fahrenheit f, kelvin,"
    " mm millimeter millimetre, cm centimeter centimetre, m meter metre, km kilometer kilometre,"
    " inch, foot feet ft, yard yd, mile mi, mph, kph, acre, hectare ha, mcg μg ug microgram,"
    " mg milligram, g gram, kg kilogram kilo, ton tonne, ounce oz, pound lb, ml milliliter"
    " millilitre, l liter litre, gallon gal, cup, tsp teaspoon, tbsp tablespoon, bit, byte,"
    " kb kilobyte, mb megabyte, gb gigabyte, tb terabyte, kib, mib, gib, kbps, mbps, gbps, hz, khz,"
    " mhz, ghz, w watt, kw kilowatt, kwh, v volt, bc bce, ad ce,"
    " 秒, 分, 時, 时, 日 天, 周 週, 月, 年, 円, 元, 個 个, 일, 주, 개월, 년, 원"
)
SYNONYMS = aliases(
    "and &, saint st, mount mt, versus vs, television tv, boulevard blvd, avenue ave, maximum max"
)

# Each word on one side of a bar says the opposite of those on the other.
OPPOSITES = (
    "accept allow permit approve | refuse reject deny decline prohibit forbid forbidden ban",
    "before within for | after beyond outside",
    "over above more least minimum higher | under below less fewer most maximum lower up",
    "start begin | end finish",
    "increase rise raise | decrease fall reduce",
    "include cover | exclude",
    "standard regular | express overnight",
    "enable | disable",
    "open | close",
    "require mandatory | optional",
    "free | paid",
    "business work | calendar",
    "weekday | weekend",
    "always | sometimes rarely",
    "true correct | false wrong",
    "north | south",
    "east | west",
    "left | right",
)
# Common first words of a sentence, whose capital therefore does not make them names.
OPENERS = word_set(
    "add all allow ask both bring buy call cancel cash change check choose click contact create"
    " customer data delete download email enter every express find follow free full get give go"
    " help hello hi install keep log login mail make message most new note now okay once only open"
    " order otherwise password pay people phone pick press price put reach read refund regular"
    " remove reply request reset restart return ring run sale see select send set sign simply sorry"
    " staff standard start submit support sure take talk tap tell thank today try turn type update"
    " use visit wait write yes after before over under shipping delivery postage billing"
    " pricing parking smoking booking tracking processing storage access business unfortunately"
)
# Parts of a name that say what kind of thing or person it is, and that people leave out.
PLACES = word_set(
    "river lake sea ocean mount mountain island isle desert city county state province republic"
    " kingdom empire stadium airport university"
)
KINDS = PLACES | word_set(
    "president king queen prince princess emperor pope lord lady captain general admiral senator"
    " minister prime doctor professor prof saint jr sr actor actress singer author dynasty battle"
    " treaty company corporation inc ltd fc club limited type kind sort form"
)
# Parts of a name without which it is another name, as Virginia is not West Virginia.
QUALIFIERS = word_set(
    "new north south east west northern southern eastern western central upper lower"
)
# First names and their short forms. There is no rule for it: Paul is not short for Pauline.
NICKNAMES = aliases(
    "william bill billy, robert bob rob, richard dick rick, james jim jimmy, john johnny,"
    " thomas tom tommy, michael mike, david dave, joseph joe, edward ted eddie, anthony tony,"
    " charles charlie chuck, andrew andy, stephen steve, nicholas nick, elizabeth liz beth,"
    " margaret maggie, katherine kate, susan sue, christopher chris, alexander alex, benjamin ben,"
    " samuel sam, daniel dan danny, matthew matt, timothy tim, ronald ron, kenneth ken, peter pete,"
    " frederick fred, jennifer jen jenny"
)
