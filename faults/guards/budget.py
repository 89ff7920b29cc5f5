from dataclasses import replace

from faults.harness.guard import Allowance, Guard, GuardContext, StepEnd
from faults.harness.provider import billed
from faults.messages import WARNING
from transcripts.messages import Request
from transcripts.record import Usage
from transcripts.tokens import request_tokens, tokens

STEP_SHARE = 0.75
"""Of the loop's own cap, so that the budget is what ends a run that will not end."""
TOKENS = 500_000
DOLLARS = 1.0
SECONDS = 600


class BudgetGuard(Guard):
    """Limits steps, tokens, dollars and time, warns once at 80%, and estimates missing usage.

    It allows three quarters of the step cap, 500,000 tokens, the run's cost limit or $1, and the
    run's deadline or 600 seconds.
    """

    name = "budget"
    order = 80

    def __init__(self, context: GuardContext) -> None:
        super().__init__(context)
        self.steps = Allowance(context.conditions.max_steps * STEP_SHARE)
        self.tokens = Allowance(TOKENS)
        self.dollars = Allowance(context.conditions.cost_limit or DOLLARS)
        self.seconds = Allowance(context.conditions.deadline or SECONDS)
        self.previous = Request(())
        self.warned = False

    def ending(self, ending: StepEnd) -> StepEnd:
        usage = self._usage(ending)
        self.steps.used += 1
        self.tokens.used += (usage.prompt or 0) + (usage.output or 0)
        self.dollars.used += self.context.prices.cost(usage) if self.context.prices else 0
        self.seconds.used += ending.seconds
        allowances = (self.steps, self.tokens, self.dollars, self.seconds)
        if any(each.spent for each in allowances):
            return replace(ending, stop=ending.stop or "budget")
        if not self.warned and any(each.nearly_spent for each in allowances):
            self.warned = True
            return replace(ending, notes=(*ending.notes, WARNING))
        return ending

    def _usage(self, ending: StepEnd) -> Usage:
        message = ending.reply.message
        if ending.reply.source != "model" or message is None:
            return Usage()
        previous, self.previous = self.previous, ending.request
        if ending.booked and ending.booked.prompt:
            return ending.booked
        estimate = Usage(input=request_tokens(ending.request), output=tokens(message))
        return billed(estimate, ending.request, previous)


# The name in release 0.1.
Budget = BudgetGuard
