const textOf = (parts) => parts.flatMap((each) => (each.type === "text" && !each.synthetic ? each.text : [])).join("\n");

// This is the interface of opencode 1, which Kilo Code shares.
async function server({ directory }) {
  if (!hookProgram) return {};
  const about = (sessionID) => ({ session_id: sessionID, cwd: directory });
  const call = (input, args) => ({
    ...about(input.sessionID),
    tool_name: input.tool,
    tool_use_id: input.callID,
    tool_input: args,
  });
  return {
    async config(config) {
      if (ctxProgram) config.mcp = { ctx: { type: "local", command: [ctxProgram, "mcp"] }, ...config.mcp };
      // Where language servers are off, naming one would also start, and download, all the built-in ones.
      const languageServer = config.lsp && locate(PROGRAMS.server);
      const ctx = { command: [languageServer], extensions: [], initialization: { agent: true } };
      if (languageServer) config.lsp = { ctx, ...config.lsp };
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      const text = await contextFor(textOf(parts), about(sessionID));
      // Parts are ordered by their ids.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}ctx`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    async "tool.execute.before"(input, { args }) {
      const { denial } = await tell("PreToolUse", call(input, args));
      if (denial) throw new Error(denial);
    },
    async "tool.execute.after"(input, result) {
      const response = { stdout: result?.output, exitCode: result?.metadata?.exit };
      const { context } = await tell("PostToolUse", { ...call(input, input.args), tool_response: response });
      if (context && typeof result?.output === "string") result.output += `\n\n${context}`;
    },
    async event({ event }) {
      const name = { "session.compacted": "PreCompact", "session.idle": "Stop" }[event.type];
      if (name) await tell(name, about(event.properties.sessionID));
    },
  };
}

// This is the interface of opencode 2.
async function setup({ location, mcp, session, tool }) {
  if (!hookProgram || !tool?.hook) return;
  const about = ({ sessionID }) => ({ session_id: sessionID, cwd: location.directory });
  const call = (event) => ({ ...about(event), tool_name: event.tool, tool_use_id: event.id, tool_input: event.input });
  await mcp.transform((servers) => {
    if (ctxProgram && !servers.get("ctx")) servers.set("ctx", { type: "local", command: [ctxProgram, "mcp"] });
  });
  await session.hook("prompt", async (event) => {
    const text = await contextFor(event.prompt.text, about(event));
    if (text) await session.synthetic({ sessionID: event.sessionID, text, resume: false });
  });
  await session.hook("compaction", (event) => tell("PreCompact", about(event)));
  await tool.hook("execute.before", async (event) => {
    const { denial } = await tell("PreToolUse", call(event));
    if (denial) throw new Error(denial);
  });
  await tool.hook("execute.after", async (event) => {
    if (event.status !== "completed") return;
    const { content = [], metadata } = event.result;
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
    const response = { stdout: textOf(parts), exitCode: metadata?.exit };
    const { context } = await tell("PostToolUse", { ...call(event), tool_response: response });
    if (context) event.result = { ...event.result, content: [...parts, { type: "text", text: context }] };
  });
}

export default { id: "ctx-ls", server, setup };
