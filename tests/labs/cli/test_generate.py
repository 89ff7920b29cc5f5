import json
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from faults.registry import known_faults
from labs.cases.herrings import HERRINGS
from labs.cases.key import key_beside
from labs.cases.prepare import aims_of
from labs.classroom import set_folder
from labs.classroom.bundle import unpack
from labs.classroom.mix import mix_of, pool_of
from labs.classroom.set_key import Plan, SetKey
from labs.scenarios import known_scenarios
from transcripts.base import LAYERS
from transcripts.case import Case
from transcripts.errors import InputError

SEED = 918273645546
BUNDLE = Path("set/bundle.zip")
ONE_CASE = "--count", 1, "--seed", 1


@pytest.fixture
def generate(faultlab):
    def call(*flags, ids=("Ada.L", "../Zoë")):
        Path("roster.csv").write_text("\n".join(["id", *ids]), encoding="utf-8")
        return faultlab("generate", "--roster", "roster.csv", "-o", "set", "--jobs", 1, *flags)

    return call


def files(folder="set"):
    found = Path(folder).rglob("*.*")
    return {path.relative_to(folder): path.read_bytes() for path in found if path.is_file()}


def key():
    return SetKey.load("set/key.json")


def test_students_get_the_same_mix_and_nothing_that_gives_it_away(generate):
    report = generate("--count", 4, "--seed", SEED, "--json").json
    assert (report["cases"], report["verdicts"]) == (8, list(LAYERS))
    assert set(Counter((each.student, each.layer) for each in key().cases).values()) == {1}
    assert len({each.id for each in key().cases}) == 8
    with zipfile.ZipFile(BUNDLE) as archive:
        packed = [name + archive.read(name).decode() for name in archive.namelist()]
    loose = [f"{path}{content.decode()}" for path, content in files("set/students").items()]
    assert (len(packed), len(loose)) == (9, 8)
    seeds = [str(seed) for seed in (SEED, *(each.recipe.seed for each in key().cases))]
    secrets = [*seeds, *known_faults(), *HERRINGS, '"layer"', '"recipe"', '"seed"']
    assert not [word for word in secrets for text in packed + loose if word in text]
    assert not [text for text in packed if "ada.l" in text.casefold()]


def test_order_and_ids_do_not_follow_the_class(generate):
    generate("--count", 4, "--seed", 1, "--level", 1, "--scenario", "papers", ids="abcdef")
    by_id = sorted(key().cases, key=lambda each: (each.student, each.id))
    for cases in (key().cases, by_id):
        assert all(len({each.layer for each in cases[at::4]}) > 1 for at in range(4))
    briefs = [Case.load(Path("set", each.file)).brief.lower().split() for each in by_id]
    assert not {"harness", "spec", "model", "tool"} & {word for each in briefs for word in each}


def test_by_default_every_class_can_come_from_every_scenario_in_the_set():
    pool = pool_of(Plan(seed=0, count=4))
    assert len({frozenset(pool.aims(layer)) for layer in LAYERS}) == 1


def test_the_class_of_a_lone_case_cannot_be_foretold():
    assert {mix_of(Plan(seed=seed, count=1))[0] for seed in range(40)} == set(LAYERS)


def test_the_default_seed_is_new_each_time(faultlab):
    for name in "ab":
        assert "Next: faultlab open" in faultlab("generate", "--count", 1, "-o", name).out
    assert SetKey.load("a/key.json").plan.seed != SetKey.load("b/key.json").plan.seed


def test_a_latecomer_gets_what_they_would_have_and_changes_nobody(generate):
    generate("--count", 2, "--seed", 1, "--jobs", 2, ids=["ada", "bo"])
    together = files()
    shutil.rmtree("set")
    generate("--count", 2, "--seed", 1, ids=["ada"])
    assert "another --count" in generate("--add", "--count", 3).err
    assert generate("--add", "--json", ids=["bo", "ADA"]).json["students"] == 1
    assert files() == together


def test_a_key_is_never_overwritten_nor_are_cases_whose_key_was_moved(generate):
    generate("--count", 1)
    before = files()
    assert "never overwritten" in generate("--count", 1).err
    Path("set/key.json").rename("key.json")
    assert "in the way" in generate("--count", 1).err
    Path("key.json").rename("set/key.json")
    assert files() == before


def test_a_second_run_at_once_is_turned_away(generate, monkeypatch):
    monkeypatch.setattr(set_folder, "LOCK_WAIT", 0.01)
    with set_folder.SetFolder(Path("set")).held():
        assert "another faultlab is writing" in generate(*ONE_CASE).err
    assert generate(*ONE_CASE).status == 0


@pytest.mark.parametrize("adding", [False, True])
def test_a_run_killed_at_its_last_move_leaves_no_trace_on_the_next(generate, monkeypatch, adding):
    def die(*args, **options):
        patch.setattr(set_folder.SetFolder, "_discard_draft", lambda self: None)
        raise KeyboardInterrupt

    flags = [*ONE_CASE, *["--add"] * adding]
    if adding:
        generate(*ONE_CASE, ids=["first"])
    with monkeypatch.context() as patch:
        patch.setattr(set_folder, "write_bundle", die)
        assert generate(*flags, ids=["gone"]).status == 130
    assert Path("set/students/gone").exists()
    assert generate(*flags, ids=["kept"]).status == 0
    cases = {path.as_posix() for path in files() if len(path.parts) > 1}
    assert cases == {each.file for each in key().cases}
    assert len(cases) == 1 + adding


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--scenario nope", "unknown scenario"),
        ("--fault nope", "unknown fault"),
        ("--layer nope", "unknown layer"),
        ("--fault split_chunk --scenario flights", "split_chunk breaks none of flights"),
        ("--fault split_chunk --layer tool", "--layer leaves out"),
        ("--fault split_chunk --layer tool --layer harness", "--layer tool gives no case"),
        ("--add", "key.json"),
    ],
)
def test_what_cannot_be_met_gets_a_line_and_writes_nothing(generate, flags, cause):
    result = generate("--count", 1, *flags.split())
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err
    assert not Path("set").exists()


def test_level_three_is_long_and_full_of_anomalies_or_refused(generate):
    aims = [aim for name in known_scenarios() for aim in aims_of(name).values()]
    free = {aim.fault.name for aim in aims if not aim.conditions}
    bound = min({aim.fault.name for aim in aims} - free)
    assert "use --level 1 or 2" in generate("--count", 1, "--level", 3, "--fault", bound).err
    generate("--count", 4, "--level", 3, "--extended", "--seed", 1, ids=["ada"])
    for entry in key().cases:
        assert len(Case.load(Path("set", entry.file)).steps) >= 30
        assert len(entry.recipe.herrings) >= 3


def test_a_bundle_opens_by_id_and_gains_debriefs_on_release(generate, faultlab):
    generate(*ONE_CASE)
    unpack(BUNDLE, "Ada.L", Path("mine"))
    assert files("mine") == files("set/students/Ada.L")
    with pytest.raises(InputError, match="no cases for the id 'eve'"):
        unpack(BUNDLE, "eve", Path("mine"))
    with pytest.raises(InputError, match="not a bundle"):
        unpack(Path("roster.csv"), "Ada.L", Path("mine"))

    released = faultlab("release", "set/key.json", "--json").json["bundle"]
    unpack(Path(released), " ADA.l", Path("mine"))
    entry = key().cases[0]
    assert len(files("mine")) == 2
    for path in (Path("mine", f"{entry.id}.json"), Path("set", entry.file)):
        assert key_beside(path, Case.load(path)) == entry.key


def test_an_id_opens_however_its_accents_were_typed(generate):
    generate(*ONE_CASE, ids=["Zoe\u0308 O\u2019Neil"])
    unpack(BUNDLE, "ZOË o'neil", Path("mine"))
    assert len(files("mine")) == 1


def test_a_set_too_large_to_hold_is_refused_before_any_work(generate):
    assert "up to 100,000 cases" in generate("--count", 500, ids=map(str, range(201))).err


def test_release_writes_nowhere_but_in_the_set(generate, faultlab):
    generate(*ONE_CASE)
    data = json.loads(Path("set/key.json").read_bytes())
    data["cases"][0]["file"] = "../outside.json"
    Path("set/key.json").write_text(json.dumps(data))
    assert "inside the set's folder" in faultlab("release", "set/key.json").err
