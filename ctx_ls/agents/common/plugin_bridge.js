// Connects this agent to ctx-ls. Where ctx-ls is not installed, it does nothing.
import { execFile } from "node:child_process";
import { accessSync, constants } from "node:fs";
import path from "node:path";
import process from "node:process";

const PROGRAMS = { /* programs */ };
const HOOK_ARGUMENTS = [/* arguments */];

// Windows would also look in the current folder, which may hold anything.
function locate(program) {
  const name = process.platform === "win32" ? `${program}.exe` : program;
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter((each) => path.isAbsolute(each));
  const candidates = path.isAbsolute(program) ? [program] : folders.map((each) => path.join(each, name));
  return candidates.find((file) => {
    try {
      accessSync(file, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

const hookProgram = locate(PROGRAMS.hook);
// Another tool may be called `ctx` too, so it counts only together with our hook.
const ctxProgram = hookProgram && locate(PROGRAMS.ctx);

// Passes an event to ctx-hook in Claude Code's form. A failure is an empty answer, so it never stops the agent.
function tell(name, event) {
  return new Promise((resolve) => {
    const input = JSON.stringify({ hook_event_name: name, ...event });
    const options = { timeout: 15000, windowsHide: true };
    const child = execFile(hookProgram, HOOK_ARGUMENTS, options, (_, output) => resolve(output));
    child.stdin.on("error", () => {}).end(input);
  })
    .then((output) => JSON.parse(output).hookSpecificOutput)
    .then((answer) => ({ context: answer.additionalContext, denial: answer.permissionDecisionReason }))
    .catch(() => ({}));
}

const started = new Set();

// Returns the text to add to a prompt. A conversation's first prompt also brings the project's brief.
async function contextFor(prompt, conversation) {
  const brief = started.has(conversation.session_id) ? {} : await tell("SessionStart", conversation);
  started.add(conversation.session_id);
  const more = await tell("UserPromptSubmit", { ...conversation, prompt });
  return [brief.context, more.context].filter(Boolean).join("\n\n");
}
