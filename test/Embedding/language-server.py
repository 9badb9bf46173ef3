# RUN: %python %s %t
"""The server that docs/plugin.md names accepts `tx`, and reports its verifiers' errors."""

import json
import re
import subprocess

from embedding import PROGRAM, enter_scratch, run, snippets


def frame(method, params, **fields):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields})
    return f"Content-Length: {len(body)}\r\n\r\n{body}"


def open_document(uri, text):
    document = {"uri": uri, "languageId": "mlir", "version": 1, "text": text}
    return frame("textDocument/didOpen", {"textDocument": document})


enter_scratch()
(settings,) = snippets("plugin.md", "Language server")
server = json.loads(settings)["mlir.server_path"]
text = PROGRAM.read_text()
messages = [
    frame("initialize", {"capabilities": {}}, id=0),
    open_document("file:///good.mlir", text),
    open_document("file:///bad.mlir", text.replace("axis(1)", "axis(7)")),
    frame("shutdown", None, id=1),
    frame("exit", None),
]
printed = subprocess.check_output([server], input="".join(messages), text=True)
replies = map(json.loads, re.split(r"Content-Length: \d+\s+", printed)[1:])
good, (bad,) = (reply["params"]["diagnostics"] for reply in replies if "params" in reply)
assert good == []
assert "'tx.concat'" in bad["message"] and "axis" in bad["message"], bad
assert "tx.concat" in text.splitlines()[bad["range"]["start"]["line"]]

assert "error: the client left" in run("sh", "-c", f"{server} </dev/null", status=1)
