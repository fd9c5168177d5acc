"""Choose which ImageNet-21k classes become objects, and give each an everyday name from WordNet 3.0."""

import re
from dataclasses import dataclass
from functools import cache

from nltk.corpus import wordnet
from nltk.corpus.reader import Synset
from timm.data import ImageNetInfo

# The only person classes kept: things a photo can show someone doing. All others are folded into "person".
ACTIVITIES = {
    "astronaut.n.01": "astronaut",
    "baker.n.02": "baker",
    "ballplayer.n.01": "baseball player",
    "bartender.n.01": "bartender",
    "basketball_player.n.01": "basketball player",
    "beekeeper.n.01": "beekeeper",
    "carpenter.n.01": "carpenter",
    "chef.n.01": "chef",
    "climber.n.04": "climber",
    "cyclist.n.01": "cyclist",
    "dancer.n.01": "dancer",
    "drummer.n.01": "drummer",
    "fireman.n.04": "firefighter",
    "football_player.n.01": "football player",
    "golfer.n.01": "golfer",
    "guitarist.n.01": "guitarist",
    "gymnast.n.01": "gymnast",
    "hairdresser.n.01": "hairdresser",
    "hiker.n.01": "hiker",
    "horseman.n.01": "horse rider",
    "jockey.n.01": "jockey",
    "lifeguard.n.01": "lifeguard",
    "motorcyclist.n.01": "motorcyclist",
    "musician.n.01": "musician",
    "runner.n.06": "runner",
    "scuba_diver.n.01": "scuba diver",
    "singer.n.01": "singer",
    "skateboarder.n.01": "skateboarder",
    "skier.n.01": "skier",
    "soccer_player.n.01": "soccer player",
    "spectator.n.01": "spectator",
    "surfer.n.01": "surfer",
    "surgeon.n.01": "surgeon",
    "swimmer.n.02": "swimmer",
    "tennis_player.n.01": "tennis player",
    "waiter.n.01": "waiter",
    "welder.n.01": "welder",
}

# A class keeps its place under another of its names, or is dropped if it has no other.
OFFENSIVE = re.compile(
    r"\b(nigg\w*|negro\w*|kaf+ir\w*|squaw(bush)?|jew(fish|bush|s|'s|s')?|g[yi]psy\w*|coolie|coon|hottentot\w*|darky"
    r"|black ?boy|redskin|jap|fag+ot|dyke|bitch|ass|jackass|cock('s)?|tit|pussy(cat)?|whore\w*|bastard|sambo|mammy"
    r"|eskimo|bushman\w*|papoose|dildo|swastika|booby|nipple|shit|golliwog+|idiot|slave\w*|paddy wagon|g-string"
    r"|brothel|bordello|bagnio|house of \w+|bawdyhouse|cathouse|sporting house|madhouse|bedlam|crazy house|nuthouse"
    r"|loony bin|funny \w+|nut house|cuckoo's nest|snake pit|sanatorium|wife ?beater|digger pine|blackamoor)\b",
    re.IGNORECASE,
)
# Classes that would pass judgement on a body, a faith or a hardship when a photo shows a person.
DROPPED_GROUPS = {"noun.body", "noun.state", "noun.process"}
DROPPED_BRANCHES = [
    "complexion.n.01",
    "pigmentation.n.02",
    "whorehouse.n.01",
    "dildo.n.01",
    "golliwog.n.01",
    "swastika.n.01",
    "g-string.n.01",
    "bedlam.n.02",
    "gas_chamber.n.01",
    "concentration_camp.n.01",
    "instrument_of_torture.n.01",
    "straitjacket.n.02",
    "seder.n.01",
    "barrio.n.01",
    "codpiece.n.01",
    "falsie.n.01",
    "athletic_supporter.n.01",
    "contraceptive.n.01",
    "color.n.01",
    "microorganism.n.01",
]
# WordNet means animals, plants or things by these, but they would fire on a person and be read as about them.
SAID_OF_PEOPLE = re.findall(
    r"\S+",
    """adult.n.02 afghan.n.01 africander.n.01 barrio.n.02 beefcake.n.01 belly.n.03 black.n.06 black.n.07
    bottom-feeder.n.01 by-catch.n.01 checker.n.03 creepy-crawly.n.01 dam.n.03 deadhead.n.02 deathbed.n.02
    erection.n.02 european_beggar-ticks.n.01 false_face.n.01 fat_farm.n.01 female.n.01 female_mammal.n.01
    figure.n.06 giant.n.01 lady-of-the-night.n.01 male.n.01 male_fern.n.01 male_horse.n.01 male_orchis.n.01
    man-of-the-earth.n.01 man-of-war.n.01 man-on-a-horse.n.01 marocain.n.01 matthew_walker.n.01
    mountain_male_fern.n.01 mufti.n.02 mutant.n.02 nude.n.01 old_squaw.n.01 orphan.n.04 pest.n.04 plug.n.05
    poorhouse.n.01 psychodid.n.01 sire.n.03 spat.n.03 strangler.n.01 stunt.n.02 survivor.n.03 upset.n.04 white.n.11
    wrinkle.n.01 young.n.01""",
)


@dataclass(frozen=True)
class Entry:
    synset: Synset
    name: str
    prompt: str
    output: int | None  # Its place among the classifier's outputs.


def synset_id(synset: Synset) -> str:
    return f"n{synset.offset():08d}"


@cache
def ancestors(synset: Synset) -> frozenset[Synset]:
    parents = synset.hypernyms() + synset.instance_hypernyms()
    return frozenset(parents).union(*map(ancestors, parents))


def is_under(synset: Synset, *roots: str) -> bool:
    return any(root == synset or root in ancestors(synset) for root in map(wordnet.synset, roots))


def is_person(synset: Synset) -> bool:
    return synset.lexname() == "noun.person" or is_under(synset, "person.n.01", "hominid.n.01", "people.n.01")


def is_dropped(synset: Synset) -> bool:
    return synset.lexname() in DROPPED_GROUPS or synset.name() in SAID_OF_PEOPLE or is_under(synset, *DROPPED_BRANCHES)


def commoner_senses(word: str, synset: Synset) -> list[Synset]:
    """The other visible things that a reader would think of first on seeing this word."""
    senses = [lemma.synset() for lemma in wordnet.lemmas(word, "n")]
    return [sense for sense in senses[: senses.index(synset)] if is_under(sense, "physical_entity.n.01")]


def names_a_people(word: str) -> bool:
    """True of "Afghan" or "Siamese": alone, they read as someone's origin and not as a blanket or a cat."""
    return word[0].isupper() and any(
        lemma.name()[0].isupper() and is_person(lemma.synset()) and not lemma.synset().instance_hypernyms()
        for lemma in wordnet.lemmas(word, "n")
    )


def kind_of(synset: Synset) -> str:
    parent = min(synset.hypernyms() + synset.instance_hypernyms())
    words = [word.replace("_", " ") for word in parent.lemma_names()]
    return next((word for word in words if not OFFENSIVE.search(word)), None) or kind_of(parent)


def everyday_entry(synset: Synset, output: int) -> Entry | None:
    words = [w for w in synset.lemma_names() if not OFFENSIVE.search(w.replace("_", " ")) and not names_a_people(w)]
    if not words:
        return None
    # A longer name that holds the first one ("computer mouse") settles the sense without a qualifier.
    clear = [word for word in words if words[0] in word.split("_") or word == words[0]]
    clear = [word for word in clear if not commoner_senses(word, synset)]
    name = (clear or words)[0].replace("_", " ")
    kind = name if clear else kind_of(synset)
    if kind in name:
        return Entry(synset, name, name, output)
    return Entry(synset, f"{name} ({kind})", f"{name}, a kind of {kind}", output)


def choose_objects() -> tuple[list[Entry], list[int]]:
    """The objects, "person" first, and the classifier outputs that are folded into it."""
    labels = ImageNetInfo("imagenet-22k").label_names()
    outputs = {wordnet.synset_from_pos_and_offset("n", int(label[1:])): i for i, label in enumerate(labels)}
    entries = [Entry(wordnet.synset("person.n.01"), "person", "person", None)]
    for key, name in ACTIVITIES.items():
        entries.append(Entry(wordnet.synset(key), name, name, outputs.get(wordnet.synset(key))))
    folded = [i for synset, i in outputs.items() if is_person(synset) and synset.name() not in ACTIVITIES]
    things = [everyday_entry(s, i) for s, i in outputs.items() if not is_person(s) and not is_dropped(s)]
    return entries + [entry for entry in things if entry], folded
