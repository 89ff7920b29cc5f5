"""How often `diagnose`, given only a saved case file, agrees with the key.

The cases come from faultlab's own scenarios, so this shows consistency, not accuracy in the field.

    python -m tests.bench.consistency [--seeds N] [--drawn N] [--only TEXT]
"""

import argparse
import sys
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from random import Random

from diagnose import Diagnosis, diagnose
from faults.registry import known_faults, known_guards
from labs.cases.build import Built, build
from labs.cases.drawing import Pool, draw_case
from labs.cases.herrings import HERRINGS, draw_herrings
from labs.cases.prepare import aims_of, faults_of
from labs.cases.replay_env import replay_env_for
from labs.scenarios import known_scenarios
from transcripts.base import LAYERS
from transcripts.case import record_from
from transcripts.files import stored_object

SEEDS = 50
DRAWN = 300


@dataclass(frozen=True)
class Examined:
    built: Built
    text: str
    """The case file."""
    diagnosis: Diagnosis

    @property
    def right_layer(self):
        return self.diagnosis.layer == self.built.key.layer

    @property
    def right_causes(self):
        """The same layers hold a cause, none of them is cleared, and the next step is the same."""
        key, found = self.built.key, self.diagnosis
        layers = [*dict.fromkeys(known_faults()[name].layer for name in key.faults)]
        blamed = [answer.layer for answer in found.answers if answer.status == "cause"]
        same = layers == blamed == [layer for layer, _ in found.causes]
        return self.right_layer and same and key.next_step == found.next_step

    @property
    def right_step(self):
        key = self.built.key
        return self.diagnosis.step in (*(key.steps or [None]), *filter(None, [key.other_step]))


def examine(scenario, seed, faults=(), herrings=(), guards=()):
    """Build a case, and diagnose it from its file alone."""
    return examine_built(shared_build(scenario, seed, faults, herrings, guards))


def examine_built(built):
    content = built.case.as_bytes()
    return Examined(built, content.decode(), _diagnose_file(content))


def shared_build(scenario, seed, faults=(), herrings=(), guards=()):
    """`build`, done once for all the tests that ask. Not for one that patches faultlab.

    Hundreds of cases that no other test wants are better not kept: they slow every collection
    of garbage.
    """
    return _build_once(scenario, seed, tuple(faults), tuple(herrings), tuple(guards))


_build_once = lru_cache(maxsize=1000)(build)


@lru_cache(maxsize=2000)
def _diagnose_file(content):
    """Tests ask for the same cases, and faults that never fire all give the same file."""
    path = Path("case.json")
    case = record_from(stored_object(content, path), path)
    return diagnose(case, replay_env_for(case))


def among_herrings(scenario, seed, kind):
    herrings = draw_herrings(Random(f"{scenario}/{kind.name}/{seed}"), aims_of(scenario)[kind])
    return examine_built(build(scenario, seed, [kind.name], herrings))


def with_two_faults(scenario, seed):
    names = [kind.name for kind in faults_of(scenario)]
    return examine(scenario, seed, Random(f"{scenario}/{seed}").sample(names, 2))


def with_guards(scenario, seed):
    rng = Random(f"{scenario}/{seed}")
    fault, guards = rng.choice(faults_of(scenario)), rng.sample(sorted(known_guards()), 4)
    return examine(scenario, seed, [fault.name], guards=guards)


def drawn(level, number):
    """As for practice or a class: each class in turn."""
    classes = [*LAYERS, "none", *["undetermined"] * (level == 4)]
    layer, rng = classes[number % len(classes)], Random(f"{level}/{number}")
    return examine_built(draw_case(layer, level, Pool(), rng).built)


def pairs():
    """Every scenario with every fault that breaks it."""
    return [(scenario, kind) for scenario in known_scenarios() for kind in faults_of(scenario)]


def groups(seeds, numbers):
    """A title, whether the runs should pass (`None` if either may be right), and the cases."""
    draws = [(scenario, seed) for scenario in known_scenarios() for seed in seeds]
    faulted = [(scenario, seed, kind) for scenario, kind in pairs() for seed in seeds]
    yield "clean", True, (examine(*draw) for draw in draws)
    yield "a herring alone", True, (examine(*draw, [], [h]) for draw in draws for h in HERRINGS)
    yield "a fault", False, (examine(*draw, [kind.name]) for *draw, kind in faulted)
    yield "a fault and herrings", False, (among_herrings(*each) for each in faulted)
    yield "two faults", None, (with_two_faults(*draw) for draw in draws)
    yield "a fault and guards", None, (with_guards(*draw) for draw in draws)
    for level in (1, 2, 3, 4):
        yield f"level {level}", None, map(partial(drawn, level), numbers)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=SEEDS)
    parser.add_argument("--drawn", type=int, default=DRAWN, help="cases at each level")
    parser.add_argument("--only", default="", help="the groups whose title holds this")
    asked = parser.parse_args()
    print("Agreement on faultlab's own cases: consistency, not accuracy in the field.")
    columns = "outcome as meant", "layer", "every cause", "step", "several causes"
    print(f"{'':22}" + "".join(f"{column:>20}" for column in columns))
    for title, passes, cases in groups(range(asked.seeds), range(asked.drawn)):
        if asked.only in title and (rows := [_row(each, passes) for each in cases]):
            cells = [f"{sum(c)}/{len(c)} {sum(c) / len(c):.1%}" for c in zip(*rows, strict=True)]
            cells[0] = "" if passes is None else cells[0]
            print(f"{title:22}" + "".join(f"{cell:>20}" for cell in cells), flush=True)


def _row(found, passes):
    built = found.built
    if not (found.right_causes and found.right_step):
        key, causes = built.key, found.diagnosis.causes
        print(f"key {key.layer} {key.faults} {key.steps}, diagnosis {causes}:", file=sys.stderr)
        print(f"  {key.recipe.model_dump_json(exclude_defaults=True)}", file=sys.stderr)
    agreement = found.right_layer, found.right_causes, found.right_step
    return built.passed == passes, *agreement, len(built.key.faults) > 1


if __name__ == "__main__":
    main()
