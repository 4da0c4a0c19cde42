"""The abbreviations and the opening words that the token and sentence rules know."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _lower(words: frozenset[str]) -> frozenset[str]:
    return frozenset(map(str.lower, words))


_TITLES = _words(
    "Mr Mrs Ms Messrs Mme Mlle Dr Prof Rev Hon Gen Brig Col Maj Capt Cmdr Lt Sgt Cpl Adm Gov Sen Rep Pres "
    "Drs Supt St Ste Mt Ft Fr"
)
_CONNECTIVES = _words("vs v cf viz approx e.g i.e p.s")
_LABELS = _words("ca c pp p fl b d r Fig Figs Vol vol Op Jan Feb Apr Aug Sep Sept Oct Nov Dec")

ANY_CASE = _words("messrs prof capt sgt jr inc ltd corp bros blvd dept univ etc approx viz ph.d m.sc b.sc")
"""With a full stop these are one token, however they are capitalised."""

AS_SPELT = (
    _TITLES
    | _CONNECTIVES
    | _LABELS
    | _words("mr mrs dr st sr lt lit ed eds al etc Vs Cf Sr Co Ave Rd Calif Fla")
    | frozenset(map(str.title, ANY_CASE))
)
"""These are so only as spelt here. `MS.`, `fig.` and `CO.` depend on what follows."""

ABBREVIATIONS = _lower(AS_SPELT) | ANY_CASE
NUMBER_LABELS = _lower(_LABELS) | _words("no nos")
NEVER_FINAL = _lower(_TITLES | _CONNECTIVES) - {"st"}

# The rest bear on sentences alone: their full stop is a token.
SHORT_FORMS = _words(
    "oz lb lbs tsp tbsp doz pkg pcs sq cu ft wt ht max avg est incl excl esp resp misc govt natl intl assn "
    "assoc asst pvt mfg apt "
    "sp spp subsp var div abbr pron pl trans tel ext eq eqs eqn ref refs ch chap sect para suppl tbl "
    "acad proc sci res soc inst eng phys chem biol med mech aero aeronaut appl math rept tech cal app"
)
BEFORE_NUMBERS = _words("art mar jun jul tab ex rs")
UNITS = _words("in qt pt gal ct yd mi km cm mm kg mg ml hr hrs min mins sec secs mo yr yrs wk deg")

SUBJECTS = _words("the it he she they we i you this these there but however")
"""Words that open a sentence far more often than they follow an abbreviation."""

OPENERS = SUBJECTS | _words(
    "a an in that those his her its their our my after as at by for on when while although if during some "
    "many most other since with from then what why how here also thus therefore please thanks"
)
# Those taken out are as likely a country's domain.
OPENERS_WITHOUT_A_SPACE = OPENERS - _words("a as at by in my") | _words(
    "would will could should does did not very just nobody nothing everyone everything overall great good"
)
SPEECH_VERBS = _words(
    "said says asked asks replied answered cried shouted yelled exclaimed whispered demanded added wondered"
)
