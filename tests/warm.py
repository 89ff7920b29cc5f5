"""A Python that has done its imports, for commands that faultlab runs hundreds of times.

    with warm.python("import sqlite3") as python:
        subprocess.run(f"{python} check.py", shell=True)

`python` is a shell script. It has a waiting interpreter fork, and run the script or the `-c` code
with the caller's arguments, environment, folder and input. Then it gives the run's output and
exit status as its own. Killing it does not end the run, so test signals on a real Python.
"""

import atexit
import gc
import os
import runpy
import shutil
import signal
import subprocess
import sys
import traceback
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

# In the shell, since the barest Python takes longer to start than most of these runs take.
CALLER = r"""#!/bin/sh
{{ printf '%s\0' "$PWD" $# "$@"; {env} -0; }} > "$0.$$.call"
if [ -s /dev/stdin ] || [ -p /dev/stdin ]; then {cat} > "$0.$$.in"; fi
{mkfifo} "$0.$$.status"
echo $$ > "$0.callers"
read status < "$0.$$.status"
if [ -s "$0.$$.out" ]; then {cat} "$0.$$.out"; fi
if [ -s "$0.$$.err" ]; then {cat} "$0.$$.err" >&2; fi
exit "${{status:-137}}"
"""
PLAIN_IMPORTS = "import encodings.idna, inspect, json, socket, sqlite3, urllib.request, uuid"
LONGEST_RUN = 120
"""Seconds, after which a child ends itself."""


@contextmanager
def python(warm_up, *, forks=True, start=subprocess.Popen, flags=(), **options):
    """Gives the script's path. `start` starts the interpreter, with `flags` and `options`.

    A large process is dear to fork. Without `forks` the runs take turns in the interpreter
    itself, which suits a program that keeps nothing in its modules and reads no input.
    """
    if os.name != "posix":
        yield sys.executable
        return
    with TemporaryDirectory(prefix="warm-", ignore_cleanup_errors=True) as folder:
        script = Path(folder, "python")
        tools = {name: shutil.which(name, path=os.defpath) for name in ("env", "cat", "mkfifo")}
        script.write_text(CALLER.format(**tools))
        script.chmod(0o700)
        os.mkfifo(f"{script}.callers")
        command = [sys.executable, *flags, __file__, script, warm_up, str(forks)]
        with start(command, stdout=subprocess.PIPE, **options) as server:
            assert b"ready\n" in server.stdout, "the warm-up failed"
            # The server ends when nobody has this open, so it cannot outlive the tests.
            with Path(f"{script}.callers").open("w"):
                yield str(script)


@cache
def plain_python():
    """One for all the tests, with the standard library alone."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(python(PLAIN_IMPORTS, flags=["-B", "-S", "-E"]))


def _serve(script, warm_up, forks):
    del sys.path[0]
    exec(warm_up, {})
    runpy.run_path(os.devnull)  # It has imports of its own.
    gc.freeze()
    print("ready", flush=True)
    answer = _answer_in_a_child if forks == "True" else _answer
    with Path(f"{script}.callers").open() as callers:
        for caller in callers:
            answer(f"{script}.{caller.strip()}")


def _answer_in_a_child(call):
    if os.fork() == 0:
        try:
            signal.alarm(LONGEST_RUN)
            _answer(call)
        finally:
            os._exit(0)
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _answer(call):
    status = os.open(f"{call}.status", os.O_WRONLY)
    for number, ending in enumerate(("in", "out", "err")):
        mode = os.O_WRONLY | os.O_TRUNC if number else os.O_RDONLY
        stream = os.open(f"{call}.{ending}", mode | os.O_CREAT)
        os.dup2(stream, number)
        os.close(stream)
    folder, count, *rest, _ = os.fsdecode(Path(f"{call}.call").read_bytes()).split("\0")
    for ending in ("status", "in"):  # A later caller may have the same process id.
        Path(f"{call}.{ending}").unlink()
    os.chdir(folder)
    words, variables = rest[: int(count)], dict(each.split("=", 1) for each in rest[int(count) :])
    for name in os.environ.keys() - variables:
        del os.environ[name]
    os.environ.update(variables.items() - os.environ.items())
    code = _run(*words)
    sys.stdout.flush()
    sys.stderr.flush()
    with suppress(BrokenPipeError):  # The caller was killed.
        os.write(status, b"%d\n" % code)
    os.close(status)


def _run(program, *words):
    """Returns the exit status."""
    try:
        if program == "-c":
            sys.argv = [program, *words[1:]]
            exec(words[0], {"__name__": "__main__"})
        else:
            sys.argv = [program, *words]
            sys.path.insert(0, str(Path(program).absolute().parent))
            runpy.run_path(program, run_name="__main__")
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    _serve(*sys.argv[1:])
