export default function (pi) {
  if (!hookProgram) return;
  const about = ({ cwd, sessionManager }) => ({
    session_id: sessionManager.getSessionId(),
    transcript_path: sessionManager.getSessionFile(),
    cwd,
  });
  const call = (event, host) => ({
    ...about(host),
    tool_name: event.toolName,
    tool_use_id: event.toolCallId,
    tool_input: event.input,
  });

  // Older versions of pi have no MCP.
  if (ctxProgram && !pi.getMcpServers?.().some((each) => each.name === "ctx")) {
    pi.registerMcpServer?.("ctx", { command: ctxProgram, args: ["mcp"], exposure: "direct" });
  }
  pi.on("before_agent_start", async (event, host) => {
    const content = await contextFor(event.prompt, about(host));
    if (content) return { message: { customType: "ctx-ls", content, display: false } };
  });
  pi.on("tool_call", async (event, host) => {
    const { denial } = await tell("PreToolUse", call(event, host));
    if (denial) return { block: true, reason: denial };
  });
  pi.on("tool_result", async (event, host) => {
    const stdout = event.content.flatMap((each) => each.text ?? []).join("\n");
    const response = { stdout, error: event.isError, exitCode: event.structuredContent?.exit_code };
    const { context } = await tell("PostToolUse", { ...call(event, host), tool_response: response });
    const content = [...event.content, { type: "text", text: context }];
    if (context) return { content, structuredContent: event.structuredContent };
  });
  pi.on("session_compact", async (_, host) => void (await tell("PreCompact", about(host))));
  pi.on("agent_end", async (_, host) => void (await tell("Stop", about(host))));
}
