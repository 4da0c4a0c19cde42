"""Common English words that stand in the same contexts and do not mean the same."""

# A line is a scale. Words on different sides of a `|` are opposites, in any inflection.
OPPOSITES = """
male man men boy masculine gentleman he | female woman women girl feminine lady she
increase raise rise rose risen elevate elevation grow grew gain boost enhance higher greater more up upward
  expand enlarge excess | decrease reduce reduction lower fall fell fallen decline drop diminish lose loss
  lost less fewer down downward shrink shrank lessen deficit deficiency | unchanged stable constant
high higher highest tall | low lower lowest | medium moderate intermediate middle
large larger largest big bigger biggest huge great greater greatest major | small smaller smallest little
  tiny minor lesser
maximum maximal max most | minimum minimal min least | mean average | median
good better best improve improvement benefit beneficial success succeed successful | bad worse worst poor
  poorer worsen deteriorate deterioration harm harmful adverse fail failure
positive plus | negative minus | neutral
long longer longest lengthen prolong | short shorter shortest shorten brief
wide wider broad broader | narrow narrower
thick thicker fat obese overweight | thin thinner lean underweight
deep deeper | shallow superficial
heavy heavier dark darker | light lighter bright
fast faster fastest quick quickly rapid rapidly accelerate sudden | slow slower slowest slowly gradual
  gradually
strong stronger strongest strongly strength strengthen | weak weaker weakest weakly weakness weaken
hard harder difficult complex | soft softer easy easier simple
hot heat warm warmer | cold cool colder cooler
wet humid moist | dry arid
rich wealthy wealth | poor poverty
cheap cheaper inexpensive | expensive costly
old older oldest elderly senior ancient | young younger youngest junior new newer modern
adult parent | child children pediatric infant baby | adolescent teenager teen
early earlier earliest before prior previous former past preceding | late later latest after subsequent next
  latter future following | current present
first start begin began begun beginning initial initially onset baseline open | last end finish final
  finally stop cease close shut
always often frequent frequently common commonly usually | never rare rarely seldom
many much majority | few minority
true correct right | false wrong
yes accept approve allow permit admit agree | no reject refuse deny ban forbid prohibit
present presence | absent absence
same similar similarity equal identical alike | different difference differ distinct
full fill | empty
whole total complete | partial
add addition insert insertion | remove removal subtract delete deletion
buy bought buyer purchase | sell sold seller sale
borrow | lend lent
send sent sender give gave donor | receive receiver recipient take took
push | pull
win won winner victory | lose lost loser defeat
attack offence offensive | defend defence defensive
friend ally | enemy foe
love like | hate
happy happiness joy | sad sadness
war | peace
life live alive living birth born survive survival | death die dead dying mortality
health healthy | sick ill illness disease
safe safety | dangerous danger
clean | dirty
loud | quiet
smooth | rough
tight | loose
sharp | dull blunt
sweet | sour | bitter
day daytime | night nighttime nocturnal
sleep asleep | wake awake
question ask | answer reply
cause | effect
supply | demand
profit | loss
asset | liability
credit | debit
income revenue | expense expenditure
public | private
urban city | rural countryside
domestic national | foreign international
local regional | global systemic
natural | artificial synthetic
manual | automatic
analog | digital
objective | subjective
absolute | relative
general generic | specific
theory theoretical | practice practical
optional voluntary | mandatory compulsory
permanent chronic | temporary transient acute
mild | moderate | severe
benign | malignant
dominant | recessive
sensitivity | specificity
sensitive susceptible | resistant
active | passive sedentary
activate activation stimulate stimulation promote induce agonist | inhibit inhibition suppress suppression
  block antagonist
admission | discharge
arrive arrival enter entry entrance | depart departure leave exit
come came | go went gone
remember | forget forgot
teacher teach | student pupil learn
doctor physician | nurse | patient
liberal progressive | conservative
guilty | innocent
plaintiff | defendant
singular single | plural multiple double
top upper above over superior | bottom lower below under beneath inferior
front forward anterior ventral | back rear backward posterior dorsal
inside inner interior internal indoor within | outside outer exterior external outdoor
near nearer close closer proximal | far farther distant remote distal
central medial | peripheral lateral
horizontal | vertical
left | right
ascend ascent | descend descent
systolic systole | diastolic diastole
artery arterial | vein venous
acid acidic | alkali alkaline
"""

# A line is a set, no two of which mean the same. A `/` joins the forms of one member.
SIBLINGS = """
north/northern south/southern east/eastern west/western northeast/northeastern northwest/northwestern
  southeast/southeastern southwest/southwestern
monday tuesday wednesday thursday friday saturday sunday
january february march april may june july august september october november december
spring summer autumn/fall winter
morning noon afternoon evening night
second minute hour/hourly day/daily week/weekly month/monthly year/yearly/annual/annually decade century
breakfast lunch dinner/supper
red orange yellow green blue purple/violet pink brown black white gray
zero one/first/primary/once two/second/secondary/twice three/third/tertiary four/fourth five/fifth six/sixth
  seven/seventh eight/eighth nine/ninth ten/tenth eleven/eleventh twelve/twelfth thirteen fourteen fifteen
  sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand
  million billion
alpha beta gamma delta epsilon kappa lambda sigma omega
father/paternal/dad mother/maternal/mom/mum son daughter brother sister husband wife/wives uncle aunt nephew
  niece cousin grandfather grandmother grandson granddaughter
king queen prince princess emperor empress duke duchess
actor actress
solid liquid gas
length width height depth weight
"""
