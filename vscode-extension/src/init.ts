// `ctx init`, in a terminal. The program states its own terms there, and the person answers it: we never say yes for them.

import { ProcessExecution, Task, TaskScope, tasks, window } from "vscode";
import { projectRoot } from "./cli";
import { findCli } from "./programs";
import type { Server } from "./server";

const PRIVACY = [
  {
    label: "Share my prompts",
    detail: "With secrets redacted. Your team gets those that changed code, if you commit .context/.",
    mode: "redacted",
  },
  { label: "Keep them to myself", detail: "They stay where git cannot commit them.", mode: "local_only" },
  { label: "Store no text", detail: "Only each prompt's category, time and files.", mode: "minimal" },
];
const HISTORY = [
  {
    label: "Past prompts too",
    detail: "Read what your agents' logs hold about this repository.",
    flags: ["--import-history"],
  },
  { label: "Only new prompts", detail: "You can run ctx import later.", flags: [] },
];

export async function initialise(server: Server): Promise<void> {
  const root = await projectRoot(server);
  const privacy = await window.showQuickPick(PRIVACY, { title: "Initialise (1/2): who may read your prompts?" });
  const history = privacy && (await window.showQuickPick(HISTORY, { title: "Initialise (2/2): from when?" }));
  if (!privacy || !history) return;
  const execution = new ProcessExecution(findCli(), ["init", "--privacy", privacy.mode, ...history.flags], {
    cwd: root,
  });
  const task = new Task({ type: "process" }, TaskScope.Workspace, "init", "ctx", execution, []);
  task.presentationOptions = { focus: true, clear: true, echo: false };
  await tasks.executeTask(task);
}
