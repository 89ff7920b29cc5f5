"""docs/sweep.md on the example agent: from a sweep, through a fix, to a CI job."""

import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.labs.cli.example import apply_fix, commands, model_running, posix, write_example

PAGE = (Path(__file__).parents[3] / "docs" / "sweep.md").read_text(encoding="utf-8")
KEY_CURES = {("timeout_after_commit", "refund"), ("dropped_result", "refund")}
# Only the first sweep is whole. The later ones keep to the cells that a defence here answers.
NARROWED = [f"--fault={fault}:tool={tool}" for fault, tool in sorted(KEY_CURES)] + [
    "--fault=provider_error",
    "--fault=history_truncation",
]
RETRIES = """
def with_retries(messages, ask=ask_model):
    try:
        return ask(messages)
    except OSError:
        return ask(messages)


ask_model = with_retries
"""
PINNED = """
def with_the_task(messages, ask=ask_model):
    system, task, *rest = messages
    return ask([system | {"content": system["content"] + "\\n" + task["content"]}, task, *rest])


ask_model = with_the_task
"""


def outcomes(result):
    return {(cell["fault"], cell["tool"]): cell["outcome"] for cell in result.json["cells"]}


def add_to_agent(code):
    agent, start = Path("agent.py"), "\ndef main("
    agent.write_text(agent.read_text("utf-8").replace(start, code + start), "utf-8")


@posix
@pytest.mark.slow
def test_the_page_goes_from_a_sweep_through_a_fix_to_a_ci_job(faultlab, monkeypatch):
    def run(command, *more):
        program, *words = shlex.split(command)
        assert program == "faultlab"
        return faultlab(*words, "--yes", *more)

    plan, first, after_fix, save, job = commands(PAGE)
    save, _, baseline = save.partition(" > ")
    write_example("shop")
    monkeypatch.chdir("shop")
    unfixed = Path("tools.py").read_bytes()
    with model_running():
        assert "lost_write" in run(plan).out.partition("Left out")[2]
        shown = run(first)
        assert shown.status == 0, shown.err
        for row in re.search(r"```text\n(.*?)```", PAGE, re.DOTALL)[1].splitlines():
            assert " ".join(row.split()) in shown.words
        assert int(re.search(r"(\d+) kinds of fault", shown.out)[1]) >= 15
        assert "timeout_after_commit on refund" in Path("sweep.html").read_text(encoding="utf-8")
        repeat = re.search(r"faultlab rerun .*timeout_after_commit.*", shown.out)[0]
        assert run(repeat, "--json").json["passed"] == 0

        apply_fix(PAGE)
        assert "survived 1 of 1 cell" in run(after_fix).out
        saved = run(save, *NARROWED)
        Path(baseline).write_text(saved.out, encoding="utf-8")
        fixed = dict.fromkeys(KEY_CURES, "survived")
        fixed |= {("provider_error", None): "crashed", ("history_truncation", None): "silent"}
        assert outcomes(saved) == fixed

        for defence, cured in ((RETRIES, "provider_error"), (PINNED, "history_truncation")):
            add_to_agent(defence)
            fixed[cured, None] = "survived"
            better = run(job, *NARROWED, "--json")
            assert (better.status, outcomes(better)) == (0, fixed)

        Path("tools.py").write_bytes(unfixed)
        broken = run(job, "--fault=timeout_after_commit")
    assert broken.status == 1
    assert "worse: timeout_after_commit on refund: survived, now failed silently" in broken.err
    assert ElementTree.parse("sweep.xml").find("testsuite").get("failures") == "1"
