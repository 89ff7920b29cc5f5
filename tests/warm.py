"""A Python that has done its imports, for commands that faultlab runs hundreds of times.

    with warm.python("import sqlite3") as python:
        subprocess.run(f"{python} check.py", shell=True)

`python` is a shell script. It has a waiting interpreter run the script or the `-c` code with the
caller's arguments, environment, folder and input. Then it gives what the run printed, and its exit
status, as its own. Killing it does not end the run, so test signals on a real Python.
"""

import atexit
import gc
import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
import traceback
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

# In the shell, since the barest Python takes longer to start than most of these runs take.
CALLER = r"""#!/bin/sh
{{ printf '%s\0' "$PWD" $# "$@"; {env} -0; }} > "$0.$$.call"
if [ -s /dev/stdin ] || [ -p /dev/stdin ]; then {cat}; fi > "$0.$$.in"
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

    Without `forks` the runs take turns in the interpreter itself, which is quicker. That suits a
    program that never hangs, and changes no module but those beside its script.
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
def plain_python(*, forks):
    """One for all the tests, with the standard library alone."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(python(PLAIN_IMPORTS, forks=forks, flags=["-B", "-S", "-E"]))


def _serve(script, warm_up, forks):
    del sys.path[0]
    exec(warm_up, {})
    runpy.run_path(os.devnull)  # It has imports of its own.
    gc.freeze()
    print("ready", flush=True)
    answer = _answer_in_a_child if forks == "True" else _answer
    with Path(f"{script}.callers").open() as callers:
        for caller in callers:
            call = f"{script}.{int(caller)}"
            if_killed = suppress(ProcessLookupError, BrokenPipeError)
            with if_killed, _status_pipe(call, int(caller)) as status:
                answer(call, status)


def _status_pipe(call, caller):
    """A plain `open` would wait for ever on a caller that has gone."""
    while True:
        with suppress(OSError):
            return os.fdopen(os.open(f"{call}.status", os.O_WRONLY | os.O_NONBLOCK), "wb", 0)
        os.kill(caller, 0)
        time.sleep(0.0005)


def _answer_in_a_child(call, status):
    if os.fork() == 0:
        try:
            signal.alarm(LONGEST_RUN)
            _answer(call, status)
        finally:
            os._exit(0)
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _answer(call, status):
    folder, count, *rest, _ = os.fsdecode(Path(f"{call}.call").read_bytes()).split("\0")
    words, variables = rest[: int(count)], dict(each.split("=", 1) for each in rest[int(count) :])
    os.chdir(folder)
    for name in os.environ.keys() - variables:
        del os.environ[name]
    os.environ.update(variables.items() - os.environ.items())
    with (
        Path(f"{call}.in").open() as sys.stdin,
        Path(f"{call}.out").open("w") as output,
        Path(f"{call}.err").open("w") as errors,
        redirect_stdout(output),
        redirect_stderr(errors),
    ):
        code = _run(*words)
    Path(f"{call}.status").unlink()  # A later caller may have the same process id.
    status.write(b"%d\n" % code)


def _run(program, *words):
    """Returns the exit status."""
    try:
        if program == "-c":
            sys.argv = [program, *words[1:]]
            exec(words[0], {"__name__": "__main__"})
        else:
            sys.argv = [program, *words]
            _run_script(program)
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def _run_script(script):
    folder, known = str(Path(script).absolute().parent), set(sys.modules)
    sys.path.insert(0, folder)
    try:
        runpy.run_path(script, run_name="__main__")
    finally:  # So that the next run imports its neighbours anew.
        sys.path.remove(folder)
        sys.path_importer_cache.pop(folder, None)
        for name in sys.modules.keys() - known:
            if str(getattr(sys.modules[name], "__file__", "")).startswith(folder):
                del sys.modules[name]


if __name__ == "__main__":
    _serve(*sys.argv[1:])
