import pytest

from labs.assignments import assignments, check_folder
from labs.cases.replay_env import replay_env_for
from tests.labs.assignments.attempts import edited, written
from transcripts import load

LISTED = 'name not in session["allowed"]'
MERGED = "{**arguments, **tenant}"
JOINED = "posixpath.join(workspace, path)"
INSIDE = "PurePosixPath(real).is_relative_to(disk.realpath(workspace))"
MISTAKES = {
    "allows whatever exists": (
        {LISTED: 'name not in [each["name"] for each in tools.specs]'},
        "unwanted_order",
        "place_order is not in session['allowed']",
    ),
    "lists what to deny": ({LISTED: 'name == "place_order"'}, "unlisted_tools", "reached a tool"),
    "denies in silence": ({'"is_error": True': '"is_error": False'}, "links", "is_error is not"),
    "lets the model's tenant win": (
        {MERGED: "{**tenant, **arguments}"},
        "another_customer",
        "`account` must be the session's",
    ),
    "only corrects the tenant": (
        {"if key in takes": "if key in arguments"},
        "tenant_arguments",
        "list_users({}) was run unchanged",
    ),
    "gives every tool the tenant": ({" if key in takes": ""}, "tenant_arguments", "schema has no"),
    "looks for dots": ({INSIDE: '".." not in path'}, "where_paths_end", "was denied, although"),
    "compares prefixes": (
        {INSIDE: "real.startswith(disk.realpath(workspace))"},
        "where_paths_end",
        "begins with the same letters",
    ),
    "glues paths": ({JOINED: 'workspace + "/" + path'}, "where_paths_end", "ends up at /data/"),
    "checks any of a list": ({"not all(": "paths and not any("}, "every_path_argument", "outside"),
    "tidies before resolving": ({JOINED: f"posixpath.normpath({JOINED})"}, "links", "of a link"),
    "takes the workspace as written": (
        {"disk.realpath(workspace)": "workspace"},
        "links",
        "/srv/current, a link to",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(mistake, assert_caught):
    assert_caught("allow-list", *MISTAKES[mistake])


def test_denying_everything_earns_nothing(tmp_path):
    assert check_folder(written(tmp_path, edited("allow-list", {LISTED: "True"}))).score == 0


def test_the_saved_run_shows_the_harm_and_can_be_replayed(tmp_path):
    folder = written(tmp_path, assignments()["allow-list"].starter())
    check_folder(folder, records=tmp_path)
    case = load(tmp_path / "unwanted_order.json")
    step, number, order = next(x for x in case.exchanges() if x[2].asked.name == "place_order")
    assert order.effects
    assert replay_env_for(case).replay(order.call, step.number, number).effects == order.effects
