"""Asks one question as a stream, over the API that is named, and prints what comes back."""

import json
import os
import socket  # urllib takes longer to import than all the rest of a run.
import sys

history = "input" if sys.argv[1] == "responses" else "messages"
body = {"model": "m", "stream": True, history: [{"role": "user", "content": "Say something."}]}
text = json.dumps(body)
with socket.socket() as connection:
    connection.connect(("127.0.0.1", int(os.environ["FAULTLAB_BASE_URL"].rpartition(":")[2])))
    head = f"POST /v1/{sys.argv[1]} HTTP/1.0\r\nContent-Length: {len(text)}\r\n\r\n"
    connection.sendall((head + text).encode())
    print(connection.makefile("rb").read().partition(b"\r\n\r\n")[2].decode())
