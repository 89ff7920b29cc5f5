"""`faultlab list`: what can be run, what can be injected, and what repairs it."""

import inspect
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labs.cli.options import AsJson
from labs.cli.streams import emit
from labs.cli.views.output import fields, grid, heading, show, suggest, table, text
from transcripts.base import LAYERS
from transcripts.errors import look_up
from transcripts.text import as_text

if TYPE_CHECKING:
    from faults.fault import Fault
    from faults.harness.guard import Guard

Entry = dict[str, Any]


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A fault or a guard to explain.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the scenarios, faults, guards and red herrings."""
    from faults.registry import known_faults, known_guards

    faults, guards = known_faults(), known_guards()
    if name is None:
        (emit if as_json else _show_catalogue)(_catalogue())
        return
    look_up("fault or guard", name, {**faults, **guards})
    if name in guards:
        (emit if as_json else _show_guard)(guard_details(guards[name]))
    else:
        (emit if as_json else _show_fault)(fault_details(faults[name]))


def _catalogue() -> Entry:
    from faults.registry import known_faults, known_guards
    from labs.cases.herrings import HERRINGS
    from labs.scenarios import known_scenarios

    return {
        "scenarios": list(known_scenarios()),
        "guards": list(known_guards()),
        "faults": [_entry(kind) for kind in known_faults().values()],
        "herrings": list(HERRINGS),
    }


def _entry(kind: type["Fault"]) -> Entry:
    from faults.registry import summary_of
    from labs.cases.prepare import faults_of
    from labs.scenarios import known_scenarios

    return {
        "name": kind.name,
        "layer": kind.layer,
        "summary": summary_of(kind),
        "scenarios": [name for name in known_scenarios() if kind in faults_of(name)],
        "remedies": list(kind.remedies),
    }


def fault_details(kind: type["Fault"]) -> Entry:
    from faults.fault import Fault

    options = [
        {
            "name": name,
            "required": field.is_required(),
            "default": None if field.is_required() else field.get_default(),
            "description": field.description or "",
        }
        for name, field in kind.model_fields.items()
    ]
    # A fault's own options say more about it than the trigger that all share.
    options.sort(key=lambda option: option["name"] in Fault.model_fields)
    notes = {name: getattr(kind.notes, name) for name in ("explanation", "evidence", "fix")}
    return {**_entry(kind), **notes, "options": options}


def guard_details(kind: type["Guard"]) -> Entry:
    from faults.registry import known_faults, summary_of

    return {
        "name": kind.name,
        "summary": summary_of(kind),
        "explanation": " ".join(inspect.cleandoc(kind.__doc__ or "").partition("\n")[2].split()),
        "repairs": [name for name, each in known_faults().items() if kind.name in each.remedies],
    }


def _show_catalogue(catalogue: Entry) -> None:
    from faults.registry import known_guards, summary_of
    from labs.cases.herrings import HERRINGS
    from labs.scenarios import known_scenarios

    faults = catalogue["faults"]
    sections = {"Scenarios": {name: each.summary for name, each in known_scenarios().items()}}
    for layer in LAYERS:
        sections[f"{layer.capitalize()} faults"] = {
            each["name"]: _in_brief(each) for each in faults if each["layer"] == layer
        }
    sections["Guards"] = {name: summary_of(kind) for name, kind in known_guards().items()}
    sections["Red herrings"] = {name: kind.why_harmless for name, kind in HERRINGS.items()}
    width = max(len(name) for entries in sections.values() for name in entries)
    for title, entries in sections.items():
        rows = [(text(f"  {name:{width}}", "cyan"), about) for name, about in entries.items()]
        show(grid([(heading(title), ""), *rows]))
    suggest("list", faults[0]["name"])


def _in_brief(fault: Entry) -> str:
    return f"{fault['summary']}\nBreaks: {_scenarios(fault)}\nRemedies: {_remedies(fault)}"


def _show_fault(fault: Entry) -> None:
    notes = [
        ("What happens", fault["explanation"]),
        ("Evidence", fault["evidence"]),
        ("Fix", fault["fix"]),
        ("Breaks", _scenarios(fault)),
        ("Remedies", _remedies(fault)),
    ]
    options = [(each["name"], _default(each), each["description"]) for each in fault["options"]]
    show(
        heading(fault["name"], f"{fault['layer']} fault"),
        fault["summary"],
        fields(notes),
        table(("Option", "Default", "Meaning"), options),
        f"Write options as {fault['name']}:option=value,... "
        "A scenario that the fault breaks fills in those you leave out.",
    )
    if fault["scenarios"]:
        suggest("run", fault["scenarios"][0], "--fault", fault["name"])


def _show_guard(guard: Entry) -> None:
    from faults.registry import known_faults

    repairs = ", ".join(guard["repairs"]) or "no fault in every scenario that the fault breaks"
    about = f"{guard['summary']} {guard['explanation']}".strip()
    show(heading(guard["name"], "guard"), about, fields([("Repairs", repairs)]))
    for name in guard["repairs"][:1]:
        for scenario in _entry(known_faults()[name])["scenarios"][:1]:
            suggest("run", scenario, "--fault", name, "--guard", guard["name"])


def _remedies(fault: Entry) -> str:
    rewording = ["rewording the request"] * (fault["layer"] == "spec")
    return ", ".join([*rewording, *fault["remedies"]]) or "no guard; fix the code"


def _scenarios(fault: Entry) -> str:
    return ", ".join(fault["scenarios"]) or "no scenario unless you aim it"


def _default(option: Entry) -> str:
    if option["required"]:
        return "required"
    return "-" if option["default"] is None else as_text(option["default"])
