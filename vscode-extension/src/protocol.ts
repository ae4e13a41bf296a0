// The server's own messages, as far as the extension reads them. docs/reference/protocol.md describes them.

export type Tier = "immediate" | "relevant" | "background";

export interface Intent {
  id: string;
  prompt: string;
  request: string;
  reason: string | null;
  agent: string;
  author: string;
  timestamp: string;
  files: string[];
  category: string | null;
}

/** Lines and columns count from 1. */
export interface Finding {
  id: string;
  uri: string;
  file: string;
  line: number;
  column: number;
  cell: number | null;
  cell_line: number | null;
  cell_column: number | null;
  severity: "error" | "warning" | "info" | "style";
  tier: Tier;
  agent: string;
  code: string;
  message: string;
}

export interface Decision {
  id: string;
  title: string;
  status: string | null;
  date: string | null;
  path: string;
  uri: string;
}

export interface Why {
  version: number | null;
  /** Lines count from 1, and the end is included. */
  ranges: { start: number; end: number; intent: string; summary: string }[];
  intents: Record<string, Intent>;
  /** The lines that only git explains, if they were asked for. */
  commits: { start: number; end: number; commit: string; timestamp: string; summary: string }[];
}

export interface Page {
  title: string;
  html: string;
}

export interface Status {
  root: string;
  initialised: boolean;
  capturing: boolean;
  mode: string;
  counts: Record<Tier, number>;
  deferred: number;
}

export interface Answers {
  "ctx/why": Why;
  "ctx/page": Page;
  "ctx/status": Status;
  "ctx/findings": { findings: Finding[] };
  "ctx/dismissals": { dismissals: { id: string; label: string; file: string | null; until: string | null }[] };
  "ctx/decisions": { decisions: Decision[] };
  "ctx/search": { intents: Intent[] };
}
