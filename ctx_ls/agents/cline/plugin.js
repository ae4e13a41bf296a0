const conversation = { cwd: process.cwd() };
const unsent = [];

// Cline gives a plugin's hook three seconds.
const inTime = (work) => Promise.race([work, new Promise((resolve) => setTimeout(resolve, 2700).unref())]);

// Text that comes too late goes with the next tool's result.
async function appended(text) {
  await inTime(text.then((each) => each && unsent.push(each)));
  return { appendContext: unsent.splice(0).join("\n\n") || undefined };
}

const about = ({ snapshot }) => ({ ...conversation, agent_id: snapshot.parentAgentId ? snapshot.agentId : "" });
const call = (event) => ({
  ...about(event),
  tool_name: event.toolCall.toolName,
  tool_use_id: event.toolCall.toolCallId,
  tool_input: event.input,
});

// Cline also runs plain commands as hooks, but those can refuse an edit only by ending the whole run.
const hooks = {
  beforeRun(event) {
    const parts = event.snapshot.messages.findLast((each) => each.role === "user")?.content ?? [];
    return appended(contextFor(parts.flatMap((each) => each.text ?? []).join("\n"), about(event)));
  },
  async beforeTool(event) {
    const answer = await inTime(tell("PreToolUse", call(event)));
    if (answer?.denial) return { skip: true, reason: answer.denial };
  },
  afterTool(event) {
    return appended(tell("PostToolUse", { ...call(event), tool_response: event.result }).then((each) => each.context));
  },
  async afterRun(event) {
    await inTime(tell("Stop", about(event)));
  },
};

export default {
  name: "ctx-ls",
  manifest: { capabilities: ["hooks"] },
  hooks: hookProgram ? hooks : {},
  setup(_, { session, workspaceInfo }) {
    conversation.session_id = session?.sessionId;
    conversation.cwd = workspaceInfo?.rootPath ?? conversation.cwd;
  },
};
