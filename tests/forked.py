"""`subprocess` for Python programs, without the wait for their imports.

    forked.run([*forked.FAULTLAB, "audit", "logs"], capture_output=True, text=True)
    with forked.start([sys.executable, "-c", code], stdout=PIPE) as child: ...

The child is a fork of the test, with its own arguments, environment, folder, streams and signals.
It keeps the test's modules and monkeypatches, and skips `atexit`. So use `subprocess` itself to
test what is imported, or how Python starts and ends. With `fresh=True` it keeps only the libraries,
and imports faultlab anew. Off Linux, these are plain processes.
"""

import gc
import logging
import os
import pkgutil
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
import warnings
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

import labs.cli

FAULTLAB = (sys.executable, "-m", "labs")
_OURS = {"diagnose", "faultlab", "faults", "labs", "pytest_faultlab", "tests", "transcripts"}
_kept = []
"""What the child replaces. Dropping it would take time, and flush the test's output."""


def run(command, fresh=False, **options):
    """Like `subprocess.run`. The command is Python with `-m MODULE`, `-c CODE` or a script."""
    return subprocess.run(command, **forking(command, options, fresh))


def start(command, fresh=False, **options):
    """Like `subprocess.Popen`."""
    return subprocess.Popen(command, **forking(command, options, fresh))


def forking(command, options, fresh=False):
    """The options that make `subprocess` or `asyncio` run the command in a fork.

    They fork, set the child up and call `preexec_fn`, which here never returns.
    """
    if sys.platform != "linux":  # The system libraries of macOS do not survive a fork.
        return options
    if tuple(command[:3]) == FAULTLAB:
        _import_commands()
    words = [str(word) for word in command[1:]]
    child = partial(_child, words, fresh, options.get("env"), options.get("preexec_fn"))
    return options | {"preexec_fn": child, "restore_signals": False}


@cache
def _import_commands():
    for module in pkgutil.iter_modules(labs.cli.__path__, "labs.cli."):
        import_module(module.name)


def _child(words, fresh, env, prepare):
    status = 1
    try:
        _leave_the_test(dict(os.environ if env is None else env))
        if fresh:
            _forget_faultlab()
        if prepare:
            prepare()
        status = _python(*words)
        for thread in threading.enumerate():
            if not thread.daemon and thread is not threading.current_thread():
                thread.join()
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except OSError:
            status = 120  # As Python does.
        finally:
            os._exit(status)


def _leave_the_test(env):
    gc.freeze()
    gc.enable()
    # This also closes the pipe on which `subprocess` waits. Each number stays taken, since one
    # of the test's objects may yet close it.
    null = os.open(os.devnull, os.O_RDWR)
    for number in set(map(int, os.listdir("/dev/fd"))) - {0, 1, 2, null}:  # noqa: PTH208
        os.dup2(null, number, inheritable=False)

    os.environ.clear()
    os.environ.update({name: os.fspath(value) for name, value in env.items()})
    sys.path[:0] = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    tempfile.tempdir = None
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    _kept.extend([sys.stdin, sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__])
    stream = partial(open, encoding=env.get("PYTHONIOENCODING", "utf-8"), closefd=False)
    sys.stdin = sys.__stdin__ = stream(0)
    sys.stdout = sys.__stdout__ = stream(1, "w")
    sys.stderr = sys.__stderr__ = stream(2, "w", buffering=1, errors="backslashreplace")

    # pytest collects all these, and a test of standard error has to see them.
    logging.root.handlers.clear()
    sys.unraisablehook, threading.excepthook = sys.__unraisablehook__, threading.__excepthook__
    warnings.showwarning = lambda *about: sys.stderr.write(warnings.formatwarning(*about[:4]))
    warnings.simplefilter("ignore", DeprecationWarning)


def _forget_faultlab():
    """Also pytest's hook for imports, which would rewrite the assertions in a program."""
    for name in [name for name in sys.modules if name.partition(".")[0] in _OURS]:
        _kept.append(sys.modules.pop(name))
    hooks = ("faults", "transcripts.", "_pytest.")
    sys.meta_path[:] = [each for each in sys.meta_path if not each.__module__.startswith(hooks)]


def _python(first, *rest):
    """What the interpreter does with its arguments, and its exit status."""
    sys.path.insert(0, str(Path.cwd() if first.startswith("-") else Path(first).resolve().parent))
    sys.argv = [first, *rest[first.startswith("-") :]]
    try:
        if first == "-m":
            runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
        elif first == "-c":
            sys.modules["__main__"] = ModuleType("__main__")
            exec(rest[0], vars(sys.modules["__main__"]))
        else:
            runpy.run_path(first, run_name="__main__")
    except SystemExit as leaving:
        if not isinstance(leaving.code, int | None):
            print(leaving.code, file=sys.stderr)
            return 1
        return leaving.code or 0
    return 0
