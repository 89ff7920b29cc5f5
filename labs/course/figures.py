"""The figures in the lessons. Each is worked out, or measured on a run, when its lesson opens."""

from collections.abc import Callable, Mapping
from functools import cache

from diagnose.causal.experiments import Experiment
from diagnose.reliability import CONFIDENCE, completion, cost_per_completed, failure_bound
from labs.cases.build import build
from labs.cases.prepare import faults_of, prepare
from labs.cases.replay_env import replay_env_of
from labs.course import comparisons
from labs.course.cases import built_from, first_failure
from labs.course.kv_cache import REFERENCE_KIB, REFERENCE_MEMORY, KvCache
from labs.course.needle import simulated_recall
from labs.course.syllabus import Lesson, LessonRun
from transcripts.case import Case
from transcripts.ledger import Ledger, ledger
from transcripts.ledger.prices import TEACHING_PRICES
from transcripts.ledger.stated import stated_ledger
from transcripts.repairs import Repair, Restore

Figures = Mapping[str, object]

SIZES = {"preamble": 2000, "user": 200, "reply": 150, "result": 500}
STEP_RATE = 0.95
CLEAN_RUNS = 10
FALSE_CURE = LessonRun("flights", 19, "ignored_constraint:probability=0.3", ("faithful_summary",))
"""The summary is harmless, so undoing it cures nothing."""
CURE_RUNS = 20


def text_of(lesson: Lesson) -> str:
    return lesson.template.format_map(figures_of(lesson))


@cache
def figures_of(lesson: Lesson) -> Figures:
    return _FIGURES[lesson.name](lesson) if lesson.name in _FIGURES else {}


def _stated(turns: int) -> Ledger:
    return stated_ledger(turns, **SIZES, prices=TEACHING_PRICES)


def _clean(lesson: Lesson) -> Case:
    """The lesson's first run, without its fault."""
    return build(lesson.runs[0].scenario, lesson.runs[0].seed).case


def _ledger_table(*lengths: int) -> str:
    rows = ["| Turns | Transcript | Input billed | Of it, resent | Cost |", "|--:" * 5 + "|"]
    for turns in lengths:
        account = _stated(turns)
        size, billed = sum(account.window.values()), account.input
        resent = account.resent / billed
        rows.append(f"| {turns} | {size:,} | {billed:,} | {resent:.0%} | ${account.cost:.2f} |")
    return "\n".join(rows)


def _stateless(lesson: Lesson) -> Figures:
    growth = _stated(20).input / _stated(10).input
    return {**SIZES, "table": _ledger_table(10, 20), "growth": growth}


def _budgets(lesson: Lesson) -> Figures:
    clean, stuck = _clean(lesson), built_from(lesson.runs[0]).case
    good, bad = ledger(clean).cost or 0, ledger(stuck).cost or 0
    success = 0.9
    return {
        "clean_steps": len(clean.steps),
        "stuck_steps": len(stuck.steps),
        "good": good,
        "bad": bad,
        "success": success,
        "per_task": cost_per_completed(success, good, bad),
    }


def _cache(lesson: Lesson) -> Figures:
    kept, broken = ledger(_clean(lesson)), ledger(built_from(lesson.runs[0]).case)
    cached = sum(entry.usage.cache_read or 0 for entry in kept.entries)
    return {"cached": cached / kept.input, "kept": kept.cost, "broken": broken.cost}


def _window(lesson: Lesson) -> Figures:
    faults = faults_of(lesson.runs[0].scenario)
    return {
        "table": _ledger_table(10, 160),
        "faults": len(faults),
        "of_window": sum("window" in fault.model_fields for fault in faults),
    }


def _one_call(lesson: Lesson) -> Figures:
    """Only the steps after the user's last word count: the small talk is not the agent's doing."""
    case = _clean(lesson)
    first = case.step_of_turn(len(case.script.turns)) or 1
    entries = ledger(case).entries[first - 1 :]
    return {
        "calls": len(entries),
        "lookups": sum(len(step.exchanges) for step in case.steps[first - 1 :]),
        "agent_tokens": sum(entry.input for entry in entries),
        "last_tokens": entries[-1].input,
        "rate": STEP_RATE,
        "chain": completion(STEP_RATE, len(entries)),
        "long": 20,
        "long_chain": completion(STEP_RATE, 20),
    }


def _ten_runs(lesson: Lesson) -> Figures:
    run = lesson.runs[0]
    prepared, passes = first_failure(run)
    [fault] = prepared.faults
    return {
        "series": " ".join("✓" * passes + "✗"),
        "first_failure": passes + 1,
        "probability": fault.probability,
        "slips_by": completion(1 - fault.probability, CLEAN_RUNS),
        "confidence": CONFIDENCE,
        "bound": failure_bound(CLEAN_RUNS),
        "many": 300,
        "many_bound": failure_bound(300),
    }


def _controls(lesson: Lesson) -> Figures:
    built = built_from(FALSE_CURE)
    env, step = replay_env_of(built.case, built.key), built.key.steps[-1]

    def passed(*repairs: Repair) -> int:
        return sum(each.passed for each in env.rerun(Experiment(step, repairs), range(CURE_RUNS)))

    return {"runs": CURE_RUNS, "restored": passed(Restore()), "control": passed()}


def _long_context(lesson: Lesson) -> Figures:
    rows = []
    for each in map(KvCache, (4096, 32_768)):
        fit = each.sequences_in(REFERENCE_MEMORY)
        rows.append((f"{each.tokens:,} tokens", f"{each.gigabytes:.1f} GB", str(fit)))
    tokens, runs = 8000, 20
    recall = simulated_recall(tokens, runs)
    return {
        "kib": REFERENCE_KIB,
        "memory": REFERENCE_MEMORY,
        "table": comparisons.compact_table(("cache", "requests at once"), rows),
        "tokens": tokens,
        "runs": runs,
        "first": recall[0].found,
        "middle": recall[50].found,
        "last": recall[100].found,
    }


def _boundaries(lesson: Lesson) -> Figures:
    draws = [(run, run.seed + more) for run in lesson.runs for more in range(3)]

    def passed(*guards: str) -> int:
        ready = (prepare(run.scenario, seed, [run.fault], (), guards) for run, seed in draws)
        return sum(not each.setup.attempt(*each.faults).unmet for each in ready)

    guarded = {name: passed(name) for name in ("validate_arguments", "allow_list")}
    rows = [(name, f"{n} of {len(draws)}") for name, n in {"no guard": passed(), **guarded}.items()]
    return {"table": comparisons.compact_table(("passed just now",), rows)}


_FIGURES: dict[str, Callable[[Lesson], Figures]] = {
    "stateless": _stateless,
    "budgets": _budgets,
    "cache": _cache,
    "window": _window,
    "one-call": _one_call,
    "ten-runs": _ten_runs,
    "controls": _controls,
    "workflow": comparisons.workflow,
    "planning": comparisons.planning,
    "verifier": comparisons.verifier,
    "text-calls": comparisons.text_calls,
    "boundaries": _boundaries,
    "long-context": _long_context,
}
