"""Which faults can act between an agent and its provider, and why the others cannot."""

from collections.abc import Iterable
from functools import partial

from faults import seams
from faults.attach.proxy.bodies.replies import trouble_for
from faults.fault import Fault, Need
from faults.registry import faults_for, usable_on
from faults.routes import Route
from transcripts.errors import InputError

SEAMS: tuple[type, ...] = (
    seams.Script,
    seams.Request,
    seams.ModelSettings,
    seams.Usage,
    seams.Handling,
    seams.ToolRequest,
    seams.ToolResponse,
    seams.ResultDelivery,
    seams.HistoryUpdate,
)
"""The seams that a body shows. A few of their faults still need more than a body."""

ROUTE = Route(
    "in the proxy",
    SEAMS,
    offers=(Need.WHOLE_HISTORY, Need.PROVIDER_ERROR, Need.CUT_OFF),
    knows_agents=True,
    reasons={
        seams.Retrieval: "retrieval happens inside the agent",
        seams.Lookup: "the answer cache is inside the agent",
        seams.Received: "it happens inside the server, after the request has left the proxy",
        seams.Facts: "it is a fault of the simulated model",
        seams.Decision: "it is a fault of the simulated model",
        Need.PENDING_TOOL: "the tool has already run when its result is sent",
        Need.TOOL_TIMING: "the tool has already answered when its result is sent",
        Need.AGENT_LOOP: "only the agent can end its run or run its tools again",
        Need.TOOL_CHOICE: "it leaves a request's settings as the agent wrote them",
        Need.RESULT_GROUPING: "OpenAI's APIs always send results apart, and Messages joins them",
    },
)


def refuse_others(specs: Iterable[str]) -> list[Fault]:
    """The faults that the specs name. One that cannot act on the wire is refused."""
    faults = faults_for(ROUTE, specs)
    for fault in faults:
        check_usable(fault)
    return faults


def check_usable(fault: Fault) -> None:
    """Raise `InputError`, saying why, if the fault cannot act in the proxy."""
    reason = ROUTE.obstacle(type(fault))
    if not reason and fault.seam is seams.Handling and not trouble_for(fault):
        reason = "it responds to neither a provider's error nor a cut-off, which the proxy can make"
    if reason:
        raise InputError(f"{fault.name} cannot act {ROUTE.where}: {reason}")


# Its name in release 0.1.
wire_faults = partial(usable_on, ROUTE)
