// The shapes of /api/v1 and /page, as far as the page reads them.

interface Paged<T> {
  items: T[];
  next_offset: number | null;
}
interface Usage {
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens: number;
}

interface Session {
  id: string;
  parent_id: string | null;
  title: string | null;
  project: string;
  user: string;
  machine: string;
  adapter: string | null;
  binding: { state: "unbound" | "bound" | "missing" | "error"; adapter_native_id: string | null };
  model: string | null;
  started_at: number;
  updated_at: number;
  counts: { turns: number; entries: number; events: number };
  usage: Usage;
}

interface Turn {
  number: number;
  status: "running" | "completed" | "failed";
  error: string | null;
}
interface TextPart {
  type: "text" | "reasoning";
  text: string;
  injected?: boolean;
}
interface CallPart {
  type: "tool_call";
  id: string;
  name: string;
  status: "pending" | "completed" | "failed" | "blocked";
  arguments?: unknown;
  result?: string;
  error?: string;
}
interface Payload {
  id: string;
  position: number;
  field: string;
  length: number;
}
interface PayloadChunk {
  text: string;
  next_offset: number | null;
  length: number;
}

interface Entry {
  seq: number;
  turn: number;
  role: "user" | "assistant" | "tool" | "system";
  parts: (TextPart | CallPart)[];
  time: number;
  model?: string;
  error?: string;
  compaction?: boolean;
  abandoned?: boolean;
  payloads?: Payload[];
}

interface NativePage {
  entries: Entry[];
  cursor: string | null;
  has_more: boolean;
  inspection: { availability: string; diagnostics: string[] };
}

interface Match {
  session_id: string;
  title: string | null;
  seq: number;
  time: number;
  snippet: string;
}

interface RecordSummary {
  id: string;
  session_id: string;
  time: number;
  source: "context" | "tool_result" | "request" | "reply" | "tool_call";
  subject: string;
  status: "ok" | "rules-only" | "failed" | "blocked";
  reason: string;
  seconds: number;
  hit_counts: Record<string, number>;
  revealable: boolean;
  truncated: boolean;
  scrubbed: boolean;
}
interface RecordStatus {
  records: number;
  disk_bytes: number;
  keep_bytes: number;
  failed_to_persist: number;
}
interface Hit {
  path: string;
  start: number;
  end: number;
  placeholder: string;
  type: string;
  detector: string;
  length: number;
}

/** Text, or a hit's text and its number. A negative number stands for text that was left out. */
type Segment = string | [string, number];
interface Field {
  path: string;
  before: Segment[];
  after: Segment[];
}
interface Comparison {
  record: RecordSummary & { direction: "mask" | "restore"; revealed: boolean; hits: Hit[] };
  fields: Field[];
  noted: string[];
  before: Segment[] | null;
  after: Segment[] | null;
}

interface Period {
  start: number;
  requests: number;
  masked: Record<string, number>;
  restored_calls: number;
  blocked_calls: number;
  unsent: number;
  rules_only: number;
  latency: { median: number; p95: number } | null;
}
interface Overview {
  total: Period;
  periods: Period[];
  models: { key: string | null; requests: number; usage: Usage }[];
  last_request_at: number | null;
  last_masked_record: string | null;
}

interface Setup {
  choices: Record<"projects" | "agents" | "users" | "machines" | "types" | "record_sessions", string[]>;
  titles: Record<string, string | null>;
  placeholder_pattern: string;
  keeps_history: boolean;
  keeps_records: boolean;
  record_days: number;
  project: string;
  chats: Chat[];
  open_in_terminals: string[];
  stopped: string;
}

interface Chat {
  id: string;
  agent: string;
  approval: "ask" | "all" | "none";
  state: "idle" | "working" | "waiting" | "closed" | "exited" | "failed";
  requests: (Approval | Questions)[];
  error: string;
}
interface Approval {
  type: "approval";
  id: string;
  tool: string;
  arguments: [string, string][];
  is_cut: boolean;
}
interface Questions {
  type: "questions";
  id: string;
  questions: Question[];
  is_cut: boolean;
}
interface Question {
  text: string;
  choices: string[];
  multiple: boolean;
}

type TaskStatus = "IDLE" | "SENT" | "WORKING" | "DONE" | "REVIEWING" | "APPROVED" | "CHANGES_REQUESTED" | "FAILED";
interface TaskSession {
  id: string | null;
  available: boolean;
  agent?: string;
  state?: "running" | "exited" | "failed";
  exit_code?: number | null;
}
interface ListedTask {
  id: string;
  title: string;
  mode: "default" | "custom";
  status: TaskStatus;
  health: "reported-failure" | "session" | "attention" | "waiting" | "normal";
  round: number;
  revision: number;
  folder: string;
  slots: { name: string; agent: string | null; session: TaskSession | null }[];
  created_at: number;
  updated_at: number;
  archived_at: number | null;
}
interface TaskEvent {
  round: number;
  revision: number;
  time: number;
  slot: string;
  new_status: TaskStatus;
  summary: string;
}
interface Task extends ListedTask {
  instruction: string;
  summary: string;
  prompts: Record<string, string>;
  events: TaskEvent[];
  history: { previous_page: number | null };
}
interface ChangedFile {
  path: string;
  change: "added" | "changed" | "deleted";
  omitted: "binary" | "large" | "unreadable" | null;
  patch: string;
}
interface TreeDiff {
  files: ChangedFile[];
  has_more: boolean;
}

interface MarkupText {
  kind: "markdown" | "code" | "diff";
  text: string;
  language?: string;
  before?: string;
}
type MarkupNode = string | [string, Record<string, string>, MarkupNode[]];

type Child = Node | string | null | undefined | false | 0 | Child[];
type Params = Record<string, string | number | boolean | null | undefined>;

/** `#/page/id?params` */
interface Route {
  page: string;
  id: string;
  params: Record<string, string>;
}

interface View {
  node: HTMLElement;
  /** The address changed within this page. */
  show(route: Route): void;
  /** The store changed. */
  refresh(): Promise<unknown>;
}
