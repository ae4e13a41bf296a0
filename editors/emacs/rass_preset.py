"""A preset for the multiplexer rassumfrassum (`rass`), which gives Eglot several servers as one.

With ctx-ls as the last server, it joins the servers' hovers and inlay hints, where rass would ask only the first,
and tells ctx-ls what the others publish.
"""

from rassumfrassum.frassum import LspLogic

_JOINED = {"textDocument/hover": "hoverProvider", "textDocument/inlayHint": "inlayHintProvider"}
_PUBLISH = "textDocument/publishDiagnostics"
# Just under the 30 seconds after which Eglot gives up on them all.
_START_MS = 25_000


def logic_class():
    return BesideCtx


class BesideCtx(LspLogic):
    def __init__(self, servers, *arguments, **options):
        super().__init__(servers, *arguments, **options)
        self._ctx = servers[-1]
        self._published = {}

    def get_aggregation_timeout_ms(self, method):
        # A server that misses this reply is left out for the whole session, and a cold start outlasts the usual wait.
        return _START_MS if method == "initialize" else super().get_aggregation_timeout_ms(method)

    async def on_client_request(self, method, params, servers):
        if capability := _JOINED.get(method):
            return [each for each in servers if each.caps.get(capability) not in (None, False)]
        return await super().on_client_request(method, params, servers)

    async def on_server_notification(self, method, params, source):
        if method == _PUBLISH and source is not self._ctx:
            lists = self._published.setdefault(params["uri"], {})
            lists[id(source)] = [{"source": source.name, **each} for each in params["diagnostics"]]
            told = {"uri": params["uri"], "diagnostics": [each for listed in lists.values() for each in listed]}
            await self.notify_server(self._ctx, "ctx/diagnostics", told)
        await super().on_server_notification(method, params, source)

    def process_responses(self, method, items):
        if method not in _JOINED:
            return super().process_responses(method, items)
        order = list(self.servers)
        answered = sorted(
            (each for each in items if each.payload and not each.is_error),
            key=lambda each: order.index(id(each.server)),
        )
        answers = [each.payload for each in answered]
        if method == "textDocument/inlayHint":
            return [hint for answer in answers for hint in answer], False
        if len(answers) < 2:
            return next(iter(answers), None), False
        contents = [answer["contents"] for answer in answers]
        kinds = {each.get("kind") if isinstance(each, dict) else None for each in contents}
        joined = {"kind": "plaintext" if kinds == {"plaintext"} else "markdown", "value": _text(contents)}
        return {**answers[0], "contents": joined}, False


def _text(contents):
    """Of a hover, in any of the forms that LSP allows."""
    if isinstance(contents, list):
        return "\n\n".join(filter(None, map(_text, contents)))
    if isinstance(contents, str):
        return contents
    return f"```{contents['language']}\n{contents['value']}\n```" if "language" in contents else contents["value"]
