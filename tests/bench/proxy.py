"""What the proxy adds to an upstream that takes 100 ms, each against direct calls in the same run.

python -m tests.bench.proxy
"""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import median
from subprocess import Popen
from time import perf_counter, sleep

from tests.faults.proxy import rig
from tests.faults.proxy.bodies.bodies import answers, calls, encoded, says
from tests.proxying import proxying

UPSTREAM_SECONDS = 0.1
TARGET = 1.05
ROUNDS = 30
MANY = 50
ROWS = [{"id": f"QX{n}", "price": 400 + n, "note": "one stop, bags included"} for n in range(20)]


def slow(seen):
    """The work of answering is part of the 100 ms."""
    due = perf_counter() + UPSTREAM_SECONDS
    answer = rig.modelled(seen)
    sleep(max(due - perf_counter(), 0))
    return answer


def request(exchanges):
    history = [says("system", "Be brief. " * 200), says("user", "Find a flight")]
    for n in range(exchanges):
        history += [calls(f"call_{n}"), answers(**{f"call_{n}": ROWS})]
    return json.dumps(encoded("chat", history)).encode()


def timed(connection, body):
    began = perf_counter()
    connection.request("POST", rig.CHAT, body)
    connection.getresponse().read()
    return perf_counter() - began


def latency(upstream, proxy):
    """One conversation that grows by an exchange with each call, as an agent's does."""
    upstream.answer = slow
    bodies = [request(exchanges) for exchanges in range(ROUNDS)]
    with closing(rig.connect(upstream.origin)) as one, closing(rig.connect(proxy.origin)) as other:
        rounds = [(timed(one, body), timed(other, body)) for body in bodies]
    ratios = [proxied / direct for direct, proxied in rounds]
    sizes = f"{len(bodies[0]) // 1000} to {len(bodies[-1]) // 1000} kB"
    print(f"  latency, requests of {sizes}: ×{median(ratios):.3f} (at most {TARGET})", end="")
    print(f", the five largest ×{median(ratios[-5:]):.3f}")
    return median(ratios) <= TARGET


def chunk_delay(upstream, proxy):
    def stamped():
        for _ in range(ROUNDS):
            sleep(0.01)
            yield b'data: {"sent": %r}\n\n' % perf_counter()

    def delay(origin):
        with rig.asking(origin) as response:
            events = (json.loads(line[5:]) for line in response if line.strip())
            return median(perf_counter() - event["sent"] for event in events) * 1000

    upstream.answer = lambda _: rig.Answer(stamped(), 200, {"Content-Type": "text/event-stream"})
    print(f"  chunk delay: {delay(proxy.origin):.2f} ms, direct {delay(upstream.origin):.2f} ms")


def crowd(upstream, proxy):
    def seconds(origin):
        began = perf_counter()
        with ThreadPoolExecutor(MANY) as pool:
            list(pool.map(rig.converse, [origin] * MANY))
        return perf_counter() - began

    upstream.answer, before = slow, len(proxy.records)
    ratio = seconds(proxy.origin) / seconds(upstream.origin)
    whole = sum(len(record.steps) == 3 for record in proxy.records[before:])
    print(f"  {MANY} identical conversations at once: ×{ratio:.2f}, {whole} recorded whole")
    return whole == MANY


def main():
    met = []
    for faults in ([], ["silent_empty:call=1"], ["history_truncation:window=4"]):
        print("recording, with", *faults or ["no fault"])
        with (
            tempfile.TemporaryDirectory() as folder,
            rig.serving() as upstream,
            proxying(upstream.origin, *faults, record=folder, start=Popen) as proxy,
        ):
            met.append(latency(upstream, proxy))
            chunk_delay(upstream, proxy)
            met.append(crowd(upstream, proxy))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
