-- The English words whose phonemes are asked for when a voice is packed. They are spellings only.
local words = {}

---Those whose stress or sound depends on their place in a clause.
words.SMALL = [[
a about after all also am an and any are aren't as at be because been before being but by can can't could couldn't did
didn't do does doesn't don't down each for from had hadn't has hasn't have haven't he he'd he'll he's her here here's
him his how i i'd i'll i'm i've if in into is isn't it it'll it's its just let's may me might more much must mustn't my
no nor not now of off on one only onto or our out over shall shan't she she'd she'll she's should shouldn't so some
such than that that's the their them then there there's these they they'd they'll they're they've this those through to
too under until up upon us was wasn't we we'd we'll we're we've were weren't what what's when where where's which while
who who's whom whose why will with won't would wouldn't you you'd you'll you're you've your ain't above across again
against along although among another any around away became become becomes behind below beside between both came cannot
come comes doing doth during either even ever every get gets getting give gives go goes going gone got hath having
herself himself itself let made make makes making many most myself near neither once other put puts putting said shalt
since still thee thou though thy till together toward towards unless unto very want went whatever whenever whether
whilst within without ye yet yourself ours yours
]]

---Those that may be joined to the next word, or tell whether it is a verb.
words.LEADING = [[
no a am an and are as at be been can can't could did didn't do does don't for from had has have he here i i'd i'll i've
if in is it let's may might more much must not of on one out please shall she should so such than that the there they
this to was we we'll were what when where which who will with won't would you you'll
]]

---Those that may be joined to the last word, or are said otherwise as verbs.
words.FOLLOWING = [[
more not once shall a all am an are as be been had has have i is it of one the to was we were will you close conduct
conflict console content contest contract contrast convert convict desert escort excuse export extract house import
increase insult lead live lives object perfect permit present produce progress project protest read rebel record refuse
row sow subject survey suspect tear tears use used wind wound
]]

---Those that may be spelled out when they are in capitals.
words.CAPITALS = [[
AI API ASAP ATM BBC CEO CIA CPU DIY DNA ESA ETA EU FAQ FBI GPU HIV IBM ID IOU IQ IRS ISBN MIT NASA NATO NBA OK PIN RAF
NYPD RSVP SOS SUV UAE UFO UI UK UN URL USA USB USSR UV VIP
]]

words.PREFIXES =
  "anti be con de dis en ex fore im in inter mis non out over pre pro re re sub super trans un un un under"

words.SUFFIXES = [[
a able age al an ance ant ary ate ation ations en ence ent ers ery est ful ia ian ic ical ies ify ings ion ise ish ism
ist ists ity ive ize ized less ment ness o on or ous ship um us y
]]

---Days, months, places and people.
words.NAMES = [[
monday tuesday wednesday thursday friday saturday sunday january february april june july august september october
november december christmas easter halloween africa african america american antarctica arabic asia asian athens
atlantic australia austria beijing belgium berlin boston brazil britain british california cambridge canada canadian
celtic chicago chinese denmark dublin dutch edinburgh egypt egyptian england english europe european finland florida
france french german germany greece greek hebrew hungary india indian iran iraq ireland irish israel italian italy
japan japanese jerusalem jupiter korea latin london madrid mars mediterranean mexico moscow neptune norway oxford
pacific paris persian poland portugal roman rome russia russian saturn scotland scottish spain spanish sweden swiss
switzerland sydney texas thames tokyo ukraine venice venus vienna vietnam viking wales washington welsh york aaron
abigail abraham adam adrian agatha agnes alan albert alexander alexandra alfred alice amanda amelia amy andrew angela
anna anne anthony arthur barbara beatrice benjamin bernard brian bruce caesar caleb caroline catherine cecil cedric
charles charlie charlotte chloe chris christ christian christopher claire clara claude colin conrad daniel david
deborah dennis diana dorothy douglas duncan dylan edgar edith edmund edward eleanor elena elias eliza elizabeth ella
ellen emily emma eric esther ethan eugene eva evelyn felix fiona florence frances francis frederick freya gabriel
gareth geoffrey george gerald gertrude gideon gilbert giles gordon graham gregory gwen hannah harold harriet harry
helen henry hilda howard hugh hugo ian ingrid irene isaac isabel isabella ivan jacob james jane jason jennifer jeremy
jessica jesus jim joan joe john johnson jonathan jones joseph joshua judith julia julian karen kate katherine keith
kenneth kevin laura lawrence leah leo leonard lewis liam linda louis louise lucas lucy luke lydia marcus margaret maria
marie martha martin mary matilda matthew maurice miz zoë chloë megan merlin mia michael michelle miriam morgan moses
nancy naomi natalie nathan neil nicholas nina noah nora odin oliver olivia oscar otto owen patricia patrick paul
penelope peter philip phoebe rachel ralph raymond rebecca richard robert roger roland rosa rowan rupert ruth ryan sally
sam samuel sarah sean sebastian simon sophia sophie stephen steve steven stuart susan sylvia theodore theresa thomas
thompson thor timothy tobias tom tony tristan ursula victoria vincent virginia walter william wilson zachary zeus zoe
]]

---Common words, which are also asked for with the usual endings.
words.STEMS = [[
abandon abbey abbot abide ability able aboard abolish abound abroad abrupt absence absent absolute absorb abstract
absurd abundant abuse abyss academic academy accent accept access accident accompany accomplish accord account accurate
accuse accustom ache achieve acid acknowledge acorn acquaintance acquire acre across act action active activity actor
actual acute adapt add addict addition address adequate adhere adjacent adjective adjust administration admiral admire
admission admit adopt adore adorn adult advance advantage adventure adversary adversity advertise advice advise
advocate aerial affair affect affection afford afloat afraid afternoon afterwards again against age agency agenda agent
aggressive agile ago agony agree agriculture ah aha ahead ahoy aid aide ail aim air aircraft airport aisle ajar alarm
alas album alchemist alchemy alcohol alcove ale alert algebra algorithm alias alibi alien align alike alive allegiance
allergy alley alliance allow alloy ally almighty almond almost alms aloft alone along aloud alphabet already alright
also altar alter alternative although altitude altogether aluminium always amateur amaze ambassador amber ambiguous
ambition ambitious amble ambulance ambush amen amend amethyst amiable amid amiss ammunition among amongst amount ample
amulet amuse analyse analysis analyze anarchy anatomy ancestor anchor ancient anew angel angelic anger angle angry
anguish animal animate ankle anniversary announce annoy annual anonymous another answer ant antenna anthem anticipate
antidote antique antler anvil anxiety anxious anybody anyhow anymore anyone anything anyway anywhere apart apartment
apathy ape apologise apologize apology apostle apothecary appal apparatus apparent appeal appear appetite applaud
applause apple application apply appoint appreciate apprentice approach appropriate approve approximate apricot apron
apt arbitrary arc arcade arcane arch archaeology archer architect architecture archive arctic ardent area arena argue
argument arid arise arithmetic arm armada armor armory armour army aroma arose around arouse arrange array arrest
arrival arrive arrogant arrow arsenal art artery article artifact artificial artillery artisan artist artistic ascend
ash ashamed ashore aside ask asleep aspect aspire assassin assault assemble assembly assert assess asset assign assist
assistant associate association assume assumption assure astonish astray astronaut astronomy asylum ate athlete
athletic atlas atmosphere atom atomic attach attack attain attempt attend attention attic attire attitude attorney
attract attractive auction audible audience audio aught aunt aura authentic author authority automatic automobile
autumn avail available avalanche avenge avenue average avert avoid await awake awaken award aware away awe awesome
awful awhile awkward awoke axe axis axle aye azure babble baby bachelor back background backward bacon bacteria bad
bade badge badger baffle bag baggage bail bailiff bait bake bakery balance balcony bald bale ball ballad ballet balloon
ballot balm bamboo ban banana band bandage bandit bane bang banish bank banner banquet baptize bar barbarian barbecue
barber bard bare bargain barge bark barley barn baron baroness barracks barrel barren barricade barrier barter base
basement bash basic basically basil basin basis basket bastard bastion bat batch bath bathe bathroom battalion batter
battery battle bay bazaar beach beacon bead beak beam bean bear beard beast beat beautiful beauty beaver became beckon
become bed bedroom bee beech beef beer beetle befall beg began beggar begin begone begun behalf behave behavior
behaviour beheld behind behold beige belief believe bell bellow belly belong beloved below belt bench bend beneath
beneficial benefit benevolent benign bent bequeath berry berth beseech beside besides besiege best bestow bet betray
better between beverage beware bewilder beyond bias bible bicycle bid big bike bill billion billionth bin binary bind
biography biology birch bird birth birthday biscuit bishop bison bit bite bitten bitter bizarre black blacksmith
bladder blade blame bland blank blanket blasphemy blast blaze bleach bleak bled bleed blend bless blew blight blind
blink bliss blister blizzard block blond blonde blood bloody bloom blossom blot blouse blow blown blue bluff blunder
blunt blur blush boar board boast boat bob body bog boil bold bolt bomb bond bone bonfire bonnet bonus book boom boon
boost boot booth border bore boredom born borne borough borrow bosom boss botany both bother bottle bottom bough bought
boulder boulevard bounce bound boundary bounty bouquet bout bow bowel bowl box boy brace bracelet bracket brag braid
brain brake bramble branch brand brandy brass brave bravery bravo brawl brazen breach bread breadth break breakfast
breast breath breathe bred breeches breed breeze brethren brew brewery bribe brick bride bridge bridle brief brigade
brigand bright brilliant brim brine bring brink brisk bristle brittle broad broadcast broccoli brochure broke broken
bronze brooch brood brook broom broth brother brought brow brown browse bruise brush brutal brute bubble buck bucket
buckle bud budge budget buffalo buffet bug bugle build built bulb bulge bulk bull bullet bulletin bully bump bun bunch
bundle bungalow bunk buoy burden bureau bureaucracy burglar burial burn burnt burrow burst bury bus bush bushel
business bustle busy butcher butler butter butterfly button buy buzz bye byte cab cabbage cabin cabinet cable cache
cactus cafe café cage cairn cake calamity calculate calendar calf calibre call calm calorie calves came camel camera
camouflage camp campaign campus canal canary cancel cancer candid candidate candle candy cane cannon cannot canoe
canopy canvas canyon cap capable capacity cape capital captain captive capture car caravan carbon carcass card cardinal
care career careful caress cargo carnival carol carpenter carpet carriage carrot carry cart cartoon carve cascade case
cash casino cask casket cast castle casual casualty cat catacomb catalog catalogue catapult catastrophe catch category
cater caterpillar cathedral catholic cattle caught cauldron cause caution cautious cavalry cave cavern cavity cease
cedar ceiling celebrate celebrity celery celestial cell cellar cello celsius cement cemetery census cent centaur center
centimeter centimetre central centre century ceramic cereal ceremony certain certificate chaff chain chair chalice
chalk challenge chamber chameleon champagne champion chance chancellor chandelier change channel chant chaos chaotic
chap chapel chaplain chapter character characteristic charcoal charge chariot charisma charity charm chart charter
chase chasm chassis chat chatter chauffeur cheap cheat check cheek cheer cheese chef chemical chemist chemistry cheque
cherish cherry chess chest chestnut chew chick chicken chief chieftain child childhood children chili chill chime
chimney chin china chip chisel chivalry chocolate choice choir choke choose chop chord chore chorus chose chosen chrome
chronic chronicle chuckle chunk church churn chute cider cigar cigarette cinder cinema cinnamon cipher circle circuit
circular circumstance circus cistern citadel cite citizen city civic civil civilian civilization clad claim clam
clamber clamp clan clap clarify clarity clash clasp class classic classify clatter clause claw clay clean cleanse clear
cleave clench clergy cleric clerk clever cliche cliché click client cliff climate climax climb cling clinic clip cloak
clock cloister clone closet cloth clothe clothes cloud clove clover clown club clue clumsy clung cluster clutch coach
coal coalition coarse coast coat coax cobble cobweb cock cocoa coconut cocoon cod code coerce coffee coffer coffin cog
coherent coil coin coincide coincidence cold collapse collar colleague collect collection college collide collision
colon colonel colonial colony color colossal colour colt column coma comb combat combination combine come comedian
comedy comet comfort comfortable comic comma command commemorate commence commend comment commerce commercial
commission commit committee commodity common commotion communicate communication communion community commute companion
company comparable compare comparison compass compassion compatible compel compensate compete competent competition
competitive compile complain complaint complete complex complexion complicate compliment comply component compose
composition comprehend comprehensive compromise compulsory compute computer comrade conceal concede conceit conceive
concentrate concept concern concert concise conclude conclusion concrete condemn condition cone confer conference
confess confide confidence confident confine confirm confiscate conform confound confront confuse confusion
congratulate congregation congress conjure connect conquer conqueror conquest conscience conscientious conscious
consent consequence conservative conserve consider considerable consist consistent conspicuous conspiracy conspire
constable constant constellation constitute constitution construct consult consume contact contagious contain
contemplate contemporary contempt contend context continent continue continuous contradict contrary contribute
contribution contrive control controversy convenient convent convention conversation convey convince convoy cook cookie
cool cooperate coordinate cop cope copper copy coral cord cordial core cork corn corner coronation corporal corporate
corporation corps corpse correct correspond corridor corrupt cosmic cosmos cost costume cosy cot cottage cotton couch
cough council counsel count countenance counter counterfeit countess country county coup couple coupon courage
courageous courier course court courteous courtesy courtyard cousin cove coven covenant cover covet cow coward
cowardice cower coyote cozy crab crack crackle cradle craft crag cram cramp crane crank crash crate crater crave crawl
crazy creak cream crease create creation creative creator creature credible credit creed creek creep crept crescent
crest crevice crew cricket crime criminal crimson cringe cripple crisis crisp criteria critic critical criticism
criticize croak crocodile crook crooked crop cross crossbow crouch crow crowd crown crucial crucible crude cruel
cruelty cruise crumb crumble crunch crusade crush crust crutch cry crypt crystal cub cube cuckoo cucumber cuddle cudgel
cue cuff cuisine culprit cult cultivate cultural culture cunning cup cupboard curb cure curfew curiosity curious curl
currency current curry curse curtain curve cushion custard custody custom customer cut cute cutlass cycle cylinder
cynical dad daddy daft dagger daily dainty dairy dais daisy dale dam damage dame damn damp damsel dance dandelion
danger dangerous dangle dare dark darling dart dash data database date daughter daunt dawn day daylight daze dazzle
dead deaf deal dealt dear death debate debris debt debut decade decay deceased deceit deceive decent deception decide
decimal decipher decision decisive deck declaration declare decline decorate decoy decree dedicate deduce deed deem
deep deer default defeat defence defend defense defiance defiant deficit define definite definition deft defy degree
deity delay delete deliberate delicacy delicate delicious delight delirious deliver delivery delta deluge delusion
delve demand demise democracy democratic demolish demon demonic demonstrate den denial denounce dense density dent
dentist deny depart department departure depend dependent depict deploy deposit depot depress deprive depth deputy
derelict derive descend descendant descent describe description deserve design designate desire desk desolate despair
desperate despise despite dessert destination destined destiny destroy destruction detach detail detain detect
detective deter deteriorate determine detest detour devastate develop device devil devious devise devote devour devout
dew dexterity diagnose diagnosis diagonal diagram dial dialect dialogue diameter diamond diary dice dictate dictionary
die died diesel diet differ difference different difficult difficulty dig digest digit digital dignity dilemma diligent
dim dime dimension diminish din dine dinner dinosaur dip diploma diplomacy diplomat dire direct direction director dirt
dirty disable disagree disappear disappoint disarm disaster disastrous disc discard discern discharge disciple
discipline disclose discount discourage discover discovery discreet discretion discuss disdain disease disgrace
disguise disgust dish dishonest dishonor disk dislike dismal dismay dismiss dismount disobey disorder dispatch dispel
disperse display dispose disposition dispute disrupt dissolve distance distant distil distinct distinguish distort
distract distress distribute district disturb ditch dive diverse diversion divert divide divine division divorce dizzy
dock doctor doctrine document dodge doe dog doing doll dollar dolphin domain dome domestic dominant dominate dominion
donate done donkey donor doom door doorway dormant dose dot double doubt dough dove dowry doze dozen draft drag dragon
drain drake drama dramatic drank drape drastic draught draw drawbridge drawer drawn dread dream dreamt dreary drench
dress drew drift drill drink drip drive driven drizzle drone droop drop drought drove drown drowsy drug druid drum
drunk dry dual dubious duchess duck due duel duet dug duke dull dumb dummy dump dune dung dungeon durable duration
during dusk dust duty dwarf dwarven dwarves dwell dwindle dye dying dynamic dynamite dynasty eager eagle ear earl
earlier early earn earnest earth earthquake ease easily east eastern easy eat eaten eaves ebb ebony eccentric echo
eclipse ecology economic economy ecstasy edge edible edit edition editor educate education eel eerie effect effective
efficient effort egg ego eh eight eighteen eighth eighty either elaborate elastic elbow elder eldest elect election
electric electricity electron electronic elegant element elemental elementary elephant elevate elevator eleven elf
eligible eliminate elite elixir elk elm eloquent else elsewhere elude elusive elven elves email embark embarrass
embassy ember emblem embrace embroider emerald emerge emergency eminent emissary emit emotion emotional empathy emperor
emphasis emphasize empire employ employee empress empty enable enamel enchant encircle enclose encore encounter
encourage end endanger endeavor endeavour endorse endure enemy energetic energy enforce engage engine engineer engrave
engulf enhance enigma enjoy enlarge enlighten enlist enormous enough enquire enrage enrich ensign enslave ensue ensure
enter enterprise entertain enthusiasm enthusiastic entice entire entitle entity entrance entrust entry entrée envelope
envious environment envoy envy epic epidemic episode epitome epoch equal equality equation equator equip equivalent era
erase ere erect erode err errand error erupt escape escort especially essay essence essential establish estate esteem
etcetera eternal eternity ether ethereal ethic ethnic etiquette euro evacuate evade evaluate evaporate eve even evening
event eventually ever every everybody everyday everyone everything everywhere evidence evident evil evoke evolution
evolve ewe exact exaggerate exalt exam examination examine example excavate exceed excel excellency excellent except
exception excess exchange excite exclaim exclude exclusive excursion execute execution executive exempt exercise exert
exhale exhaust exhibit exhibition exile exist existence exit exotic expand expanse expect expectation expedition expel
expense expensive experience experiment expert expertise expire explain explanation explicit explode exploit explore
explosion expose exposure express exquisite extend extension extent exterior external extinct extinguish extra
extraordinary extravagant extreme eye eyebrow fable fabric fabulous facade face facility fact faction factor factory
faculty fade fahrenheit fail failure faint fair fairy faith fake falcon fall fallen false falter fame familiar family
famine famous fan fanatic fancy fang fantastic fantasy far fare farewell farm farther farthing fascinate fashion fast
fasten fat fatal fate father fathom fatigue fault fauna favor favorite favour favourite fawn façade fealty fear
feasible feast feat feather feature fed federal fee feeble feed feel feet feign fell fellow felt female feminine fence
fend feral fern ferocious ferret ferry fertile fervent festival fetch feud feudal fever few fiance fiancé fiancée fiber
fibre fickle fiction fiddle fidelity field fiend fierce fiery fifteen fifth fifty fig fight figure file fill film
filter filth fin final finale finance financial find fine finger finish finite fir fire fireplace firm first fish
fisherman fissure fist fit five fix fjord flag flagon flail flair flake flame flank flap flare flash flask flat flatter
flavor flavour flaw flax flea fled flee fleece fleet flesh flew flexible flick flicker flight flimsy flinch fling flint
flip flirt float flock flog flood floor flora flour flourish flow flower flown flu fluent fluffy fluid flung flurry
flush flute flutter fly foal foam focus fodder foe fog foil fold foliage folk folklore follow folly fond food fool
foolish foot football footstep forage forbade forbid forbidden force ford forecast forehead foreign foremost foresee
forest forever forfeit forgave forge forget forgive forgot forgotten fork forlorn form formal format formation former
formidable formula forsake forsaken fort forth fortify fortnight fortress fortunate fortune forty forum forward fossil
foster fought foul found foundation fountain four fourteen fourth fowl fox fraction fracture fragile fragment fragrance
frail frame franchise frank frantic fraud fray freak freckle free freedom freeze freight frenzy frequency frequent
fresh fret friar friction fridge friend friendship frigate fright frighten frigid fringe frog frolic front frontier
frost froth frown froze frozen frugal fruit frustrate fry fuel fugitive fulfil fulfill full fumble fume fun function
fund fundamental funeral fungi fungus funnel funny fur furious furnace furnish furniture furrow further furthermore
fury fuse fuss futile future fuzzy gadget gag gain gait galaxy gale gallant galleon gallery galley gallon gallop
gallows gamble game gang gaol gap gape garage garb garbage garden gargoyle garland garlic garment garnet garrison gas
gash gasoline gasp gate gatekeeper gateway gather gauge gaunt gauntlet gauze gave gay gaze gear gee geese gem gender
gene general generate generation generosity generous genetic genie genius genre gentle gentleman gentlemen genuine
geography geology geometry germ gesture get geyser ghastly ghetto ghost ghoul giant gibberish giddy gift gigabyte
gigantic giggle gild gill gimme gin ginger giraffe girdle girl girth gist give given glacier glad glade gladiator
glamour glance gland glare glass glaze gleam glean glee glen glide glimmer glimpse glint glisten glitter gloat global
globe gloom glorious glory gloss glove glow glue glum glutton glyph gnarled gnash gnat gnaw gnome goal goat goblet
goblin god goddess goes going gold golden golem golf gone gong gonna good goodbye goodness goodnight goose gore gorge
gorgeous gorilla gosh gospel gossip got gotta gotten gouge gourd gourmet govern government governor gown grab grace
gracious grade gradual graduate grail grain gram grammar granary grand grandeur grandfather grandma grandmother granite
grant grape graph graphic grapple grasp grass grate grateful gratitude grave gravel graveyard gravity gravy gray graze
grease great greed green greet grenade grew grey grid grief grievance grieve griffin grill grim grimace grime grin
grind grip grisly grit grizzly groan grocery groom groove grope gross grotesque grotto ground group grove grovel grow
growl grown growth grub grudge gruel gruesome gruff grumble grumpy grunt guarantee guard guardian guerrilla guess guest
guidance guide guild guile guillotine guilt guilty guinea guise guitar gulf gull gully gulp gum gun gunpowder guru gush
gust gut gutter guy gym ha habit habitat hack hag haggard haggle hail hair halberd half hall hallelujah hallow halo
halt halves ham hamlet hammer hammock hamper hand handful handkerchief handle handsome handy hang happen happily
happiness happy harass harbinger harbor harbour hard hardware hare hark harm harmony harness harp harpoon harrow harsh
harvest haste hasten hasty hat hatch hatchet hate hath hatred haughty haul haunt haven having havoc hawk hay hazard
haze hazel head headache headquarters heal health healthy heap hear heard hearse heart hearth hearty heat heath heathen
heather heave heaven heavy hectic hedge hedgehog heed heel hefty height heinous heir heirloom held helicopter hell
hello helm helmet help hem hemisphere hemp hen hence henceforth herald herb herbal herd hereby heresy heretic heritage
hermit hero heroes heroic heroine heron herring hers herself hesitate hew hex hey hi hiccup hid hidden hide hideous
hierarchy high highland highness highway hike hilarious hill hilt himself hind hinder hinge hint hip hire hiss
historian historic history hit hitch hither hive hmm hoard hoarse hoax hobble hobby hoe hog hoist hold hole holiday
hollow holly holster holy homage home honest honesty honey honor honorable honour honourable hood hoof hook hoop hooray
hoot hooves hop hope horde horizon horizontal hormone horn hornet horrible horrid horrify horror horse horseshoe hose
hospitable hospital hospitality host hostage hostile hot hotel hound hour household hovel hover however howl hub huddle
hue hug huge huh hull hum human humane humanity humble humid humiliate humility humor humour hunch hundred hundredth
hung hunger hungry hunt hurdle hurl hurrah hurricane hurry hurt husband hush husk hut hybrid hydra hydrogen hyena
hygiene hymn hyphen hypnotic hypocrisy hypocrite hypothesis hysterical ice iceberg icicle icon icy idea ideal identical
identify identity ideology idiom idiot idle idol ignite ignorance ignorant ignore ill illegal illness illuminate
illusion illustrate illustrious image imaginary imagination imagine imbue imitate immediate immense immerse immigrant
imminent immortal immune imp impact impair impale impart impatient impede imperial implement implication implore imply
importance important impose impossible impostor impress impression impressive imprison improve improvise impudent
impulse incantation incense incentive inch incident incite incline include income incorporated incredible indeed
independence independent index indicate indict indifferent indignant indigo individual indoors induce indulge
industrial industry inevitable infamous infant infantry infect infer inferior infernal inferno infest infiltrate
infinite infinity infirmary inflation inflict influence inform information infuse ingenious ingot ingredient inhabit
inhale inherit initial initiate initiative inject injure injury injustice ink inland inn inner innkeeper innocence
innocent innovation input inquire inquiry inquisitor insane inscribe inscription insect inside insight insignia insist
insolent inspect inspiration inspire install instance instant instead instinct institute institution instruct
instrument insurance intact integer integrate integrity intellect intellectual intelligence intelligent intend intense
intent intention interact intercept interest interfere interior intermediate internal international internet interpret
interrogate interrupt interval intervene interview intimate intimidate intricate intrigue introduce introduction
intrude intuition invade invasion invent inventory invest investigate invincible invisible invitation invite invoke
involve inward ion irate ire iris iron ironic irony irrelevant irritate island isle isolate issue itch item itself
ivory ivy jab jack jackal jacket jade jagged jaguar jail jam jar jargon jasmine javelin jaw jazz jealous jeans jeer
jelly jeopardy jerk jest jester jet jetty jewel jewellery jewelry jig jingle job jockey jog join joint joke jolly jolt
jostle journal journey joust jovial joy jubilee judge judgement judgment judicial jug juggle juice jumble jump junction
jungle junior juniper junk jury justice justify juvenile kangaroo karate kayak keel keen keep keg kennel kept kernel
kettle key keyboard khaki kick kid kidnap kidney kill kiln kilo kilobyte kilogram kilometer kilometre kilt kin kind
kindle kindred king kingdom kiosk kiss kit kitchen kite kitten knack knave knead knee kneel knelt knew knife knight
knit knives knob knock knoll knot know knowledge known knuckle lab label labor laboratory labour labyrinth lace lack
lad ladder laden ladle lady lag lagoon laid lain lair lake lamb lame lament lamp lance land landlord landscape lane
language languish lantern lap lapse laptop larder large lark larva laser lash lass last latch late lately later lather
latitude latter lattice laugh laughter launch laundry laurel lava lavender lavish law lawn lawyer lay layer lazy leaf
league leak lean leap leapt learn learnt lease leash least leather leave lecture led ledge ledger leech leek left leg
legacy legal legend legendary legion legislation legitimate leisure lemon lemonade lend length lenient lens lent
leopard leper less lesson lest let lethal letter lettuce level lever leviathan levy liable liaison liar liberal
liberate liberty librarian library licence license lichen lick lid lie lied liege lieu lieutenant life lifetime lift
light lighthouse lightning like likewise lilac lily limb lime limit limp line lineage linear linen linger link lion lip
liquid liquor list listen lit liter literal literary literature lithe litre litter little livelihood lively liver
livestock living lizard llama load loaf loan loathe loaves lobby lobster local locate location loch lock locket locust
lodge loft log logic logical loin loiter lone lonely long longer longest look loom loop loose loot lord lore lose loss
lost lot lotion lottery lotus loud lounge louse lousy love lovely low lower loyal loyalty lucid luck lucky ludicrous
luggage lull lullaby lumber luminous lump lunar lunatic lunch lung lunge lurch lure lurk lush lust lustre lute
luxurious luxury lying lynx lyre lyric ma'am macabre mace machine machinery mackerel mad madam made maelstrom magazine
mage maggot magic magical magician magistrate magma magnet magnetic magnificent magnify magnitude magpie mahogany maid
maiden mail maim main maintain maintenance maize majestic majesty major majority make malady male malevolent malice
malicious mall mallet malt mama mammal mammoth man mana manage manager mandate mane maneuver manger mangle mango mania
maniac manifest manipulate mankind manner manoeuvre manor mansion mantle manual manufacture manure manuscript many map
maple mar marathon marauder marble march mare margin marine mariner mark market marmalade maroon marquis marriage
marrow marry marsh marshal martial martyr marvel marvellous marvelous masculine mash mask mason masquerade mass
massacre massage massive mast master masterpiece mat match mate material maternal math mathematics matrix matron matter
mattress mature maul mausoleum maximum maybe mayhem mayor maze mead meadow meager meagre meal mean meander meant
meanwhile measure meat mechanic mechanical mechanism medal medallion meddle media medic medical medicine medieval
mediocre meditate medium meek meet megabyte melancholy melee mellow melody melon melt member memento memoir memorable
memorial memory men menace mend mental mention mentor menu mercenary merchandise merchant merciful mercury mercy mere
merge merit mermaid merry mesh mess message messenger met metal metallic metaphor meteor meter method meticulous metre
metropolis mice microphone microscope midday middle midnight midst mighty migrate milady mild mile military militia
milk mill millennium milligram milliliter millimeter million millionaire millionth millisecond milord mimic mince mind
mine mineral mingle miniature minimal minimum minion minister ministry minor minority minstrel mint minus minute
miracle miraculous mirage mire mirror mirth mischief mischievous miser miserable misery misfortune mishap mislead miss
missile mission missus mist mistake mistaken mister mistletoe mistress misunderstand mitten mix mixture moan moat mob
mobile mock mode model moderate modern modest modify module moist moisture mold mole molecule molten mom moment
momentum monarch monastery money mongrel monitor monk monkey monopoly monotonous monster monstrous month monument mood
moon moonlight moor moose mop moral morale morbid moreover morning morrow morsel mortal mortar mortgage mosaic mosque
mosquito moss most moth mother motion motivate motive motor motto mould mound mount mountain mourn mouse moustache
mouth move movie mow muck mud muddle muffin muffle mug mule multiple multiply multitude mum mumble mummy mundane
municipal mural murder murky murmur muscle muscular muse museum mushroom music musician musket mustache mustard muster
mutant mute mutiny mutter mutton mutual muzzle myriad myself mysterious mystery mystic myth mythology mêlée nag nah
nail naive naked name nap napkin narrate narrative narrow nasal nasty nation national native natural nature naught
naughty nausea nautical naval navigate navy nay naïve near neat nebula necessarily necessary necessity neck necklace
necromancer nectar need needle nefarious negative neglect negotiate neigh neighbor neighborhood neighbour neither neon
nephew nerve nervous nest nestle net nether nettle network neural neutral never nevertheless new news newspaper newt
next nibble nice niche nickel nickname niece nigh night nightingale nightmare nimble nine nineteen ninety ninja ninth
nip nitrogen nobility noble nobody nocturnal nod node noise noisy nomad nominate none nonetheless nonsense noodle nook
noon noose nope normal north northeast northern northwest nose nostalgia nostril notable notch note nothing notice
notify notion notorious nought noun nourish novel novice nowadays nowhere noxious nozzle nuance nuclear nucleus nudge
nugget nuisance null numb number numerous nun nurse nursery nurture nut nutrition nylon nymph o'clock oaf oak oar oasis
oat oath obedience obedient obelisk obey objective obligation oblige oblique oblivion obnoxious obscene obscure
observation observatory observe obsess obsidian obsolete obstacle obstinate obstruct obtain obvious occasion occult
occupation occupy occur occurrence ocean octagon octopus odd ode odor odour odyssey offence offend offense offensive
offer office officer official offspring often ogre oh oil ointment okay old olive omega omelette omen ominous omit once
oneself onion online onslaught onward onyx ooh oops ooze opal opaque open opera operate operation operator opinion
opponent opportunity oppose opposite opposition oppress optical optimism optimistic option opulent oracle oral orange
orb orbit orc orchard orchestra orchid ordain ordeal order ordinary ore organ organic organisation organism
organization organize orient origin original ornament ornate orphan orthodox ostrich other otherwise otter ouch ought
ounce ours ourselves oust outcast outcome outdoors outer outfit outlaw outline outpost output outrage outrageous
outside outskirts outstanding outward oval oven overall overcome overflow overhead overhear overlook overlord overnight
oversee overtake overthrow overwhelm owe owl own ox oxen oxygen oyster pace pacify pack package packet pact pad paddle
paddock padlock pagan page pageant paid pail pain paint pair pajamas pal palace paladin palate pale palette palisade
palm pamphlet pan pancake panda pane panel pang panic panorama pant panther pantry papa paper parable parachute parade
paradigm paradise paradox paragraph parallel paralysis paralyze parameter paranoid parapet parasite parcel parchment
pardon parent parish park parley parliament parlor parlour parody parole parrot parry parsley parson part partial
participate particle particular partner partridge party pass passage passenger passion passionate passive passport
password past pasta paste pastor pastry pasture pat patch patent path pathetic patience patient patriarch patriot
patrol patron pattern pauper pause pave pavilion paw pawn pay pea peace peach peacock peak peanut pear pearl peasant
peat pebble peck peculiar pedal peddler pedestal pedestrian peek peel peep peer peg pellet pelt pen penalty penance
pence pencil pendant pendulum penetrate penguin peninsula penny pension people pepper per perceive percent percentage
perception perch perchance perfection perform performance perfume perhaps peril perimeter period perish perk permanent
permission perpetual perplex persecute persevere persist person personal personality personnel perspective persuade
peruse pest pester pestilence pet petal petition petrify petrol petty pew pewter phantom pharaoh pharmacy phase
pheasant phenomenon phew philosopher philosophical philosophy phlegm phoenix phone photo photograph photographer
photography phrase physical physician physics physique piano pick pickaxe pickle picnic picture picturesque pie piece
pier pierce piety pig pigeon pike pile pilfer pilgrim pilgrimage pill pillage pillar pillow pilot pin pinch pine
pineapple pink pinnacle pint pioneer pious pipe pirate pistol piston pit pitch pitiful pity pivot pixel pixie pizza
place placid plague plaid plain plan plane planet plank plant plaque plasma plaster plastic plate plateau platform
platinum platoon platter plausible play plaza plea plead pleasant please pleasure pledge plentiful plenty plight plod
plot plough plow ploy pluck plug plum plumber plume plummet plump plunder plunge plural plus ply pneumonia poach pocket
pod poem poet poetic poetry poignant point poise poison poisonous poke polar pole police policy polish polite political
politician politics poll pollen pollute pomp pond ponder pony pool poor pop pope poppy populace popular popularity
population porcelain porch porcupine pore pork porpoise porridge port portable portal portcullis portent portion
portrait portray pose position positive posse possess possession possibility possible possibly post postpone posture
pot potato potatoes potent potential potion pottery pouch poultice poultry pounce pound pour pout poverty powder power
pox practical practice practise prairie praise prance prank pray prayer preach precarious precaution precede precedent
precinct precious precipice precise precision predator predecessor predicament predict preface prefer preference
pregnant prejudice preliminary premature premier premise premium preparation prepare preposterous prescribe presence
presentation preserve preside president press pressure prestige presumably presume pretend pretty prevail prevent
previous prey price prick pride priest priestess primal primary prime primitive prince princess principal principle
print prior priority prism prison prisoner pristine privacy private privilege prize probability probable probably probe
problem procedure proceed process procession proclaim procure prod prodigy product production profane profession
professional professor profile profit profound program programme prohibit prologue prolong prominent promise promote
prompt prone prong pronounce pronunciation proof prop propaganda propel proper property prophecy prophet proportion
proposal propose proposition proprietor prose prosecute prospect prosper prosperity protagonist protect protein
protocol prototype protégé proud prove proven proverb provide province provision provoke prow prowess prowl proximity
prudent prune pry psalm pseudonym psyche psychiatrist psychic psychological psychology pub public publish pudding
puddle puff pull pulley pulp pulpit pulse pump pumpkin pun punch punctual puncture pungent punish puny pup pupil puppet
puppy purchase pure purge purify purity purple purpose purr purse pursue pursuit push puss put putrid puzzle pyjamas
pyramid pyre python quack quaff quail quaint quake qualify quality qualm quantity quantum quarantine quarrel quarry
quart quarter quartz quay queasy queen queer quell quench query quest question questionnaire queue quick quiet quill
quilt quirk quit quite quiver quiz quota quote rabbit rabble rabid raccoon race racial rack racket radar radiant
radiation radical radio radish radius raft rag rage ragged raid rail railway rain rainbow raise raisin rake rally ram
ramble ramp rampage rampart ran ranch rancid random rang range rank ransack ransom rant rap rapid rapier rapport
rapture rare rascal rash raspberry rat rate rather ratio ration rational rattle ravage rave raven ravenous ravine raw
ray raze razor reach react ready reagent real realise realistic reality realize really realm reap rear reason reassure
rebellion rebuild rebuke recall recede receipt receive recent reception recess recipe recipient recite reckless reckon
reclaim recluse recognise recognition recognize recoil recollect recommend reconcile reconnaissance recount recover
recruit rectangle recycle red redeem redemption reduce reed reef reek reel refer referee reference referring refine
reflect reflex reform refrain refresh refrigerator refuge refugee refund refusal regain regal regard regent regime
regiment region register regret regular regulate rehearse reign rein reindeer reinforce reject rejoice relate relation
relationship relative relax relay release relent relevant reliable relic relief relieve religion religious relinquish
relish reluctant rely remain remark remedy remember remind remnant remorse remote remove renaissance rend render
rendezvous renegade renew renounce renown rent repair repay repeat repel repent repetition replace replenish replica
reply report repose represent representative reprieve reproach reproduce reptile republic repulse reputation request
require rescue research resemble resent reserve reservoir reset reside residence resident residue resign resilient
resin resist resistance resolute resolution resolve resonate resort resource respect respite respond response
responsibility responsible rest restaurant restore restrain restrict result resume resurrect retail retain retaliate
retinue retire retort retreat retribution retrieve return reunion reveal revel revelation revenge revenue revere
reverend reverse review revise revive revolt revolution revolve reward rhetoric rheumatism rhinoceros rhubarb rhyme
rhythm rib ribbon rice rich rid ridden riddle ride ridge ridicule ridiculous rifle rift rig right righteous rigid
rigorous rim rind ring rinse riot rip ripe ripple rise risen risk rite ritual rival river rivet road roam roar roast
rob robbery robe robin robot robust rock rocket rod rode rodent rogue role roll romance romantic roof rook room roost
root rope rose rosemary roster rot rotate rotten rouge rough round rouse rout route routine rove royal royalty rub
rubber rubbish rubble ruby rudder rude rue ruffian rug rugged ruin rule rum rumble rummage rumor rumour run rune rung
rupee rupture rural ruse rush rust rustic rustle rut ruthless rye résumé saber sabotage sabre sack sacred sacrifice sad
saddle safari safe safety saffron sag saga sage said sail sailor saint sake salad salamander salary sale saliva salmon
saloon salt salute salvage salvation salve same sample samurai sanction sanctuary sanctum sand sandal sandwich sane
sang sanity sank sap sapling sapphire sarcasm sarcastic sarcophagus sash sat satchel satellite satin satire
satisfaction satisfy sauce saucer sausage savage save savior saviour savor savour saw say says scab scabbard scaffold
scald scale scalp scam scamper scan scandal scant scar scarce scare scarecrow scarf scarlet scatter scavenge scenario
scene scenery scent scepter sceptic sceptre schedule scheme scholar school schooner science scientific scientist
scimitar scissors scoff scold scone scoop scope scorch score scorn scorpion scoundrel scour scourge scout scowl
scramble scrap scrape scratch scrawl scream screech screen screw scribble scribe script scripture scroll scrub scrutiny
sculpt sculpture scum scurry scuttle scythe sea seal seam sear search season seat secluded second secrecy secret
secretary sect section sector secure security sediment seduce see seed seek seem seen seep seer seethe segment seize
seizure seldom select self selfish sell semester senate senator send senior sensation sense sensible sensitive sensor
sent sentence sentient sentiment sentinel sentry separate sequel sequence serene serenity serf sergeant serial series
serious sermon serpent serum servant serve service session set settle seven seventeen seventh seventy sever several
severe sew sewer sewn sex shabby shack shackle shade shadow shaft shaggy shake shaken shallow shalt sham shaman shame
shampoo shanty shape shard share shark sharp shatter shave shawl sheaf shear sheath sheathe shed sheen sheep sheer
sheet shelf shell shelter shelves shepherd sheriff sherry shield shift shilling shimmer shin shine shingle shiny ship
shipwreck shire shirt shiver shoal shock shoe shone shook shoot shop shore short shortage shot shoulder shout shove
shovel show shower shown shrank shred shrewd shriek shrill shrimp shrine shrink shrivel shroud shrub shrug shudder
shuffle shun shut shuttle shy sibling sick sickle side siege sieve sift sigh sight sigil sign signal signature signet
significant signify silence silent silhouette silicon silk sill silly silo silt silver similar simmer simple simplicity
simply simulate simultaneous sin since sincere sincerity sinew sing singe singer single singular sinister sink sip
siphon sir sire siren sister sit site situation six sixteen sixth sixty size sizzle skate skeletal skeleton skeptical
sketch skewer ski skid skill skim skin skip skirmish skirt skulk skull sky slab slack slain slam slander slang slant
slap slash slate slaughter slave slay sled sledge sleek sleep sleet sleeve sleigh sleight slender slept slew slice
slick slid slide slight slim slime sling slip slipper slit slither sliver slogan slope slot sloth slouch slow sludge
slug sluice slum slumber slump sly smack small smart smash smear smell smelt smile smirk smite smith smithy smoke
smolder smooth smother smoulder smudge smug smuggle snack snag snail snake snap snare snarl snatch sneak sneer sneeze
sniff sniper snore snort snout snow snug soak soap soar sob sober soccer social society sock socket soda sofa soft
soften software soggy soil sojourn solace solar sold solder soldier sole solemn solid solitary solitude solo solstice
solution solve somber sombre somebody someday somehow someone something sometimes somewhat somewhere son song soon soot
soothe sophisticated sorcerer sorceress sorcery sore sorrow sorry sort sought soul sound soup sour source south
southeast southern southwest souvenir sovereign space spacious spade spaghetti span spare spark sparkle sparrow sparse
spat spawn speak spear special species specific specify specimen speck spectacle spectacular spectator specter spectral
spectre spectrum speculate sped speech speed spell spend spent sphere sphinx spice spider spike spill spin spinach
spindle spine spiral spire spirit spiritual spit spite splash spleen splendid splendor splint splinter split spoil
spoke spoken sponge sponsor spontaneous spooky spool spoon spore sport spot spouse spout sprain sprang sprawl spray
spread spring sprinkle sprint sprite sprout spruce spun spur spurn spy squabble squad squadron squall squalor squander
square squash squat squawk squeak squeal squeeze squid squint squire squirm squirrel stab stability stable stack
stadium staff stag stage stagger stagnant stain stair stake stale stalk stall stallion stalwart stamina stammer stamp
stampede stance stand standard stank staple star starboard starch stare stark start startle starvation starve stash
state station stationary statistics statue stature status statute staunch stave stay stead steadfast steady steak steal
stealth steam steed steel steep steeple steer stem stench step stereo sterile stern stew steward stick stiff stifle
still stimulate sting stingy stink stir stirrup stitch stock stockade stoic stoke stole stolen stomach stomp stone
stood stool stoop stop storage store stork storm story stout stove stow straight strain strait strand strange stranger
strangle strap strategic strategy straw strawberry stray streak stream street strength strengthen strenuous stress
stretch strewn stricken strict stride strife strike string strip stripe strive strode stroke stroll strong stronger
strongest stronghold struck structure struggle strut stub stubborn stuck stud student studio study stuff stumble stump
stun stung stunt stupid stupor sturdy stutter sty style suave subdue sublime submarine submerge submit subordinate
subscribe subsequent subside substance substantial substitute subterranean subtle subtract suburb subway succeed
success successful successor succinct succumb suck sudden sue suede suffer suffice sufficient suffocate sugar suggest
suggestion suicide suit suitable suite suitor sulfur sulk sullen sulphur sultan sum summary summer summit summon sun
sunder sundry sung sunk sunlight sunny sunrise sunset sunshine super superb superficial superfluous superior
supernatural superstition supervise supper supple supplement supply support suppose suppress supreme sure surf surface
surge surgeon surgery surly surname surpass surplus surprise surrender surround surveillance survival survive survivor
suspend suspense suspicion suspicious sustain swagger swallow swam swamp swan swap swarm swat sway swear sweat sweater
sweep sweet swell swept swerve swift swim swindle swine swing swipe swirl switch swivel swollen swoop sword swordsman
swore sworn swung sycamore syllable symbol symbolic symmetry sympathetic sympathy symphony symptom syndicate syndrome
synthesis synthetic syringe syrup system systematic séance table tablet taboo tack tackle tact tactic tag tail tailor
taint take taken tale talent talisman talk tall tallow tally talon tame tamper tan tangent tangible tangle tank tankard
tantrum tap tape taper tapestry tar target tariff tarnish tarry tart task tassel taste tasty tatter tattoo taught taunt
taut tavern tawny tax taxi tea teach team tease technical technician technique technology tedious teem teenager teeth
telegram telepathy telephone teleport telescope television tell temper temperament temperature tempest temple tempo
temporary tempt temptation ten tenacious tenant tend tendency tender tendon tendril tennis tenor tense tension tent
tentacle tentative tenth tepid term terminal terminate terrace terrain terrible terribly terrific terrify territory
terror terse test testament testify testimony tether text textile texture thank thatch thaw theater theatre thee theft
theirs theme themselves thence theology theoretical theory therapy thereafter thereby therefore thermal thermometer
thesis thick thicket thief thieves thigh thimble thin thine thing think third thirst thirteen thirty thistle thither
thorn thorough thou though thought thousand thousandth thrall thrash thread threat threaten three threshold threw
thrice thrift thrill thrive throat throb throne throng throttle throughout throw thrown thrush thrust thud thug thumb
thump thunder thus thwart thy thyme tiara tick ticket tickle tidal tide tidings tidy tie tied tier tiger tight tile
till tilt timber time timid tin tincture tinder tinge tingle tinker tint tiny tip tire tissue titan tithe title toad
toast tobacco today toe together toil toilet token told tolerance tolerate toll tomato tomatoes tomb tome tomorrow ton
tone tongs tongue tonic tonight tonne took tool tooth top topaz topic topple torch tore torment torn tornado torpedo
torrent torso tortoise torture toss total totem touch touché tough tour tourist tournament tow toward towards towel
tower town toxic toxin toy trace track tract tractor trade tradition traditional traffic tragedy tragic trail train
trait traitor tramp trample trance tranquil transaction transcend transfer transform transition translate transmit
transparent transport trap trash trauma travel traveler traveller traverse tray treacherous treachery tread treason
treasure treasury treat treaty treble trebuchet tree trek tremble tremendous tremor trench trend trespass trial
triangle tribal tribe tribunal tribute trick trickle trident trifle trigger trillion trillionth trim trinket trio trip
triple triumph triumphant trivial trod troll trolley troop trophy tropical trot troubadour trouble trough troupe
trousers trout trove trowel truce truck trudge true truffle truly trumpet trunk trust truth try tsar tub tube tuck tuft
tug tuition tulip tumble tumor tumult tuna tundra tune tunic tunnel turban turbine turbulent turf turkey turmoil turn
turnip turquoise turret turtle tusk tutor tutorial twelfth twelve twenty twice twig twilight twin twine twinkle twirl
twist twitch two type typhoon typical tyranny tyrant tyre ugh ugly uh ulcer ultimate ultimatum um umbrella unable
unanimous unaware uncanny uncertain uncle uncomfortable unconscious uncover undead underestimate undergo underground
underneath understand understood undertake underwater underworld undo undone undoubtedly unearth uneasy unexpected
unfair unfamiliar unfold unfortunate ungrateful unhappy unholy unicorn uniform unify unimportant uninvited union unique
unison unit unite unity universal universe university unjust unkempt unknown unleash unless unlike unlock unlucky
unnatural unnecessary unpleasant unravel unrest unruly unseen untie unto unusual unveil unwise unworthy upbeat update
upgrade upheaval uphill uphold upper upright uprising uproar upset upside upstairs upstream upward uranium urban urchin
urge urgent urn usage useful useless user usher usual usurp utensil utility utmost utopia utter vacant vacation vaccine
vacuum vagabond vagrant vague vain vale valet valiant valid valley valor valour valuable value valve vampire van vandal
vanguard vanilla vanish vanity vanquish vapor vapour variable variation variety various varnish vary vase vassal vast
vat vault veal vector veer vegetable vegetarian vegetation vehement vehicle veil vein vellum velocity velvet vendetta
vendor venerable vengeance vengeful venison venom vent venture venue veranda verb verbal verdant verdict verge verify
verily vermin versatile verse version versus vertical very vessel vest vestige veteran veto vex via viable vial vibrant
vibrate vicar vice vicinity vicious victim victor victorious victory victuals video vie view vigil vigilant vigilante
vigor vigorous vigour vile villa village villain vine vinegar vineyard vintage violate violence violent violet violin
viper virgin virtual virtue virtuous virus visa visage viscount visible vision visit visitor visor vista visual vital
vitality vitamin vivid vixen vizier vocabulary vocal vocation vodka vogue voice void volatile volcanic volcano volley
volt volume voluntary volunteer vomit vortex vote vouch vow vowel voyage vulgar vulnerable vulture wad waddle wade
wafer waft wag wage wager wagon wail waist wait waive wake walk wall wallet wallow walnut walrus waltz wan wand wander
wane wanna want wanton war warble ward warden wardrobe ware warehouse warfare warlock warlord warm warmth warn warp
warrant warren warrior wart wary wash wasp waste watch water waterfall watt wave waver wax way wayward weak wealth
weapon wear weary weasel weather weave web website wed wedding wedge wee weed week weekend weep weigh weight weird
welcome weld welfare well wench went wept werewolf west western wet whack whale wharf whatever whatsoever wheat wheel
wheeze whelp whence whenever whereas whereby wherever whether whiff whilst whim whimper whimsical whine whip whirl
whisk whisker whiskey whisky whisper whistle white whither whittle whoa whoever whole wholesome wholly whoop wick
wicked wicker wide widow width wield wife wig wiggle wild wilderness willow wilt wily win wince winch windmill window
windy wine wing wink winner winter wipe wire wisdom wise wish wisp wistful wit witch withdraw withdrew wither withhold
within without withstand witness witty wives wizard wobble woe woke woken wolf wolves woman womb women won wonder
wonderful wondrous woo wood wooden woodland wool word wore work workshop world worm worn worry worse worship worst
worth worthwhile worthy wove woven wow wraith wrangle wrap wrath wreak wreath wreck wren wrench wrestle wretch wretched
wriggle wring wrinkle wrist writ write writhe written wrong wrote wrought wry wyrm wyvern xylophone yacht yak yank yard
yarn yawn ye yea yeah year yearn yeast yell yellow yelp yen yeoman yep yes yesterday yew yield yoga yogurt yoke yolk
yon yonder yore young younger youngest yours yourself yourselves youth yum zap zeal zealot zealous zebra zenith zephyr
zero zest zigzag zinc zip zodiac zombie zone zoo zoom
]]

return words
