// Generated from the OpenAPI description by `scripts/viewer-types --write`. Do not edit.

declare namespace Api {
  interface Approval {
    type: "approval";
    id: string;
    tool: string;
    arguments: Array<[string, string]>;
    is_cut: boolean;
    offers_always: boolean;
  }
  interface AuditedSecret {
    id: string;
    label: string;
    type: string;
    project: string;
    sources: Array<string>;
    exposures: Array<Exposure>;
    uses: Array<SessionUse>;
    transcripts: Array<HoldingTranscript>;
  }
  interface Binding {
    state: "bound" | "error" | "missing" | "unbound";
    revision: number;
    adapter_native_id: string | null;
  }
  type BlockCause = "broken_placeholder" | "committed_file" | "cut_off" | "host" | "loosens_protection" | "one_way" | "other_session" | "prose_file" | "published" | "quoting" | "tool_policy" | "unknown_destination";
  interface CallBlock {
    cause: BlockCause;
    argument?: string;
    secret_id?: string;
    label?: string;
    destination?: Destination | null;
    permit?: Permit | null;
  }
  interface ChangedFile {
    id: string;
    path: string;
    change: "added" | "changed" | "deleted";
  }
  interface ChangedFiles {
    files: Array<ChangedFile>;
    count: number;
    next_offset: number | null;
    is_whole_work: boolean;
  }
  interface ChangedProperty {
    name: "encoding" | "line-ends" | "mode";
    old: string;
    new: string;
  }
  interface ChatView {
    id: string;
    earlier_ids: Array<string>;
    agent: string;
    approval: "all" | "ask" | "none";
    always_allowed: Array<string>;
    task: string | null;
    state: "closed" | "exited" | "failed" | "idle" | "waiting" | "working";
    turn_began_at: number;
    requests: Array<Approval | Questions>;
    queued: Array<QueuedMessage>;
    delay: Delay | null;
    failure: "agent" | "exited" | "no_session" | "oversized" | "protocol" | "silent" | null;
    error: string;
  }
  interface Choice {
    label: string;
    description?: string;
  }
  interface Choices {
    projects: Array<string>;
    agents: Array<string>;
    users: Array<string>;
    machines: Array<string>;
    types: Array<string>;
    record_sessions: Array<RecordSession>;
  }
  interface ComingReply {
    since?: number;
    text?: string;
    is_whole?: boolean;
  }
  interface ComparedField {
    path: string;
    before: Array<string | Mark>;
    after: Array<string | Mark>;
  }
  interface Comparison {
    record: Record;
    fields: Array<ComparedField>;
    with_note: Array<string>;
    before: Array<string | Mark> | null;
    after: Array<string | Mark> | null;
  }
  interface Counts {
    turns: number;
    entries: number;
    events: number;
  }
  interface Delay {
    kind: "broken-reply" | "limit" | "login" | "provider-error" | "rejected" | "silent-agent" | "silent-provider" | "stopping" | "tool" | "unreachable";
    since: number;
    detail?: string;
    failures?: number;
    retry_at?: number | null;
  }
  interface Destination {
    kind: "file" | "host" | "program" | "published" | "tool";
    name: string;
  }
  interface Event {
    round: number;
    revision: number;
    time: number;
    slot: string;
    old_status: Status;
    new_status: Status;
    summary: string;
  }
  interface EventLine {
    round: number;
    revision: number;
    time: number;
    slot: string;
    old_status: Status;
    new_status: Status;
    summary: string;
    is_cut: boolean;
  }
  interface ExposedSecret {
    id: string;
    label: string;
    certain: boolean;
    placeholder_ids: Array<string>;
  }
  interface Exposure {
    time: number;
    session: string;
    upstream: string;
    host: string;
    certain: boolean;
    dealt_with: boolean;
  }
  interface Failure {
    error: string;
  }
  interface FieldChange {
    path: string;
    before: string;
    after: string;
  }
  interface FieldHit {
    path: string;
    start: number;
    end: number;
    placeholder: string;
    type: string;
    detector: string;
    length: number;
  }
  interface FileDiff {
    properties: Array<ChangedProperty>;
    patch: string;
    omitted: "binary" | "large" | "unreadable" | null;
  }
  interface HoldingTranscript {
    session: string;
    agent: string;
  }
  interface Latency {
    median: number;
    p95: number;
  }
  interface LinkedSession {
    id: string | null;
    available: boolean;
    agent?: string;
    state?: "exited" | "failed" | "running";
    exit_code?: number | null;
    started_at?: number;
    ended_at?: number | null;
    activity?: "idle" | "starting" | "waiting" | "working";
  }
  interface ListedTask {
    id: string;
    status: Status;
    round: number;
    revision: number;
    archived_at: number | null;
    title: string;
    mode: "custom" | "default";
    health: "attention" | "normal" | "reported-failure" | "session" | "waiting";
    folder: string;
    branch: string | null;
    slots: Array<SlotView>;
    created_at: number;
    updated_at: number;
    receipt_at: number | null;
    imported_from: string | null;
  }
  type Mark = [string, number];
  interface Match {
    session_id: string;
    title: string | null;
    entry_id: string;
    seq: number;
    role: "assistant" | "system" | "tool" | "user";
    time: number;
    snippet: string;
    adapter: string | null;
    project: string;
  }
  interface NativeInspection {
    instance: string | null;
    adapter: string | null;
    binding_state: "bound" | "error" | "missing" | "unbound";
    availability: "available" | "missing" | "unknown" | "unreadable";
    diagnostics: Array<string>;
    title: string | null;
    first_message: string | null;
    started_at: number | null;
    updated_at: number | null;
    entry_count: number;
    size: number;
    version: string | null;
  }
  interface NativePage {
    entries: Array<StoredEntry>;
    cursor: string | null;
    has_more: boolean;
    order_offset: number;
    inspection: NativeInspection;
  }
  interface Obstacle {
    kind: "history-off" | "in-terminal" | "no-agent" | "no-transcript" | "not-an-agents" | "open" | "other" | "other-folder" | "other-project";
    message: string;
  }
  interface Overview {
    total: Period;
    periods: Array<Period>;
    models: Array<UsageTotal>;
    last_request_at: number | null;
    last_masked_record: string | null;
  }
  interface PageContext {
    choices: Choices;
    titles: { [key: string]: string | null };
    placeholder_pattern: string;
    keeps_history: boolean;
    keeps_records: boolean;
    project: string;
    chats: Array<ChatView>;
    open_in_terminals: Array<string>;
    personal_types: Array<string>;
    own_patterns: Array<string>;
    activity: { [key: string]: "running" | "silent" };
    escape_pattern: string;
  }
  interface Page_AuditedSecret_ {
    items: Array<AuditedSecret>;
    next_offset: number | null;
  }
  interface Page_ListedTask_ {
    items: Array<ListedTask>;
    next_offset: number | null;
  }
  interface Page_Match_ {
    items: Array<Match>;
    next_offset: number | null;
  }
  interface Page_RecordSummary_ {
    items: Array<RecordSummary>;
    next_offset: number | null;
  }
  interface Page_SecretView_ {
    items: Array<SecretView>;
    next_offset: number | null;
  }
  interface Page_Session_ {
    items: Array<Session>;
    next_offset: number | null;
  }
  interface Page_StoredEntry_ {
    items: Array<StoredEntry>;
    next_offset: number | null;
  }
  interface Pages {
    archived_events: number;
    previous_page: number | null;
  }
  interface Payload {
    id: string;
    position: number;
    field: string;
    content_type: string;
    encoding: string;
    length: number;
  }
  interface PayloadChunk {
    text: string;
    offset: number;
    next_offset: number | null;
    length: number;
  }
  interface Period {
    start: number;
    requests: number;
    masked: { [key: string]: number };
    restored_calls: number;
    blocked_calls: number;
    unsent: number;
    rules_only: number;
    unverified: number;
    latency: Latency | null;
  }
  interface Permit {
    kind: "file" | "host" | "tool";
    pattern: string;
  }
  interface Pulse {
    sessions: string;
    records: string;
    figures: string;
  }
  interface Question {
    text: string;
    choices?: Array<Choice>;
    multiple?: boolean;
  }
  interface Questions {
    type: "questions";
    id: string;
    questions: Array<Question>;
    is_cut: boolean;
  }
  interface QueuedMessage {
    id: string;
    text: string;
  }
  interface ReasoningPart {
    type: "reasoning";
    text: string;
  }
  interface Record {
    id: string;
    session_id: string;
    project: string;
    agent: string | null;
    time: number;
    source: "context" | "reply" | "request" | "tool_call" | "tool_result";
    subject: string;
    status: "blocked" | "failed" | "ok" | "rules-only";
    reason: string;
    block: CallBlock | null;
    seconds: number;
    hit_counts: { [key: string]: number };
    unmasked_counts: { [key: string]: number };
    verified: boolean;
    revealable: boolean;
    truncated: boolean;
    scrubbed: boolean;
    direction: "mask" | "restore";
    revealed: boolean;
    before: any;
    after: any;
    fields: Array<FieldChange>;
    hits: Array<FieldHit>;
    unmasked: Array<FieldHit>;
    images: Array<RecordImage>;
  }
  interface RecordImage {
    path: string;
    kept: boolean;
  }
  interface RecordSession {
    id: string;
    project: string;
    agent: string | null;
    started_at: number;
  }
  interface RecordStatus {
    records: number;
    disk_bytes: number;
    keep_bytes: number;
    failed_to_persist: number;
  }
  interface RecordSummary {
    id: string;
    session_id: string;
    project: string;
    agent: string | null;
    time: number;
    source: "context" | "reply" | "request" | "tool_call" | "tool_result";
    subject: string;
    status: "blocked" | "failed" | "ok" | "rules-only";
    reason: string;
    block: CallBlock | null;
    seconds: number;
    hit_counts: { [key: string]: number };
    unmasked_counts: { [key: string]: number };
    verified: boolean;
    revealable: boolean;
    truncated: boolean;
    scrubbed: boolean;
  }
  interface Relatives {
    children: Array<Session>;
    has_records: boolean;
  }
  interface SecretView {
    audit: AuditedSecret;
    detector: string;
    allowed: boolean;
    permits: Array<Permit>;
    use_permits: Array<Permit | null>;
  }
  interface Session {
    id: string;
    parent_id: string | null;
    title: string | null;
    project: string;
    user: string;
    machine: string;
    adapter: string | null;
    instance: string | null;
    binding: Binding;
    metadata_keys: Array<string>;
    model: string | null;
    started_at: number;
    updated_at: number;
    counts: Counts;
    usage: Usage;
  }
  interface SessionUse {
    time: number;
    session: string;
    tool: string;
    destination: string;
    destination_kind: string;
    outcome: "blocked" | "restored";
    count: number;
  }
  interface ShownEntry {
    entry: StoredEntry;
    endings: { [key: string]: "never finished" | "never ran" | "refused" | "stopped" };
    is_stopped: boolean;
  }
  interface SideUsage {
    purpose: string;
    model: string | null;
    usage: Usage;
  }
  interface SlotView {
    name: string;
    agent: string | null;
    session: LinkedSession | null;
    profile: string | null;
  }
  interface StartableAgent {
    name: string;
    profiles: Array<string>;
    is_installed: boolean;
  }
  type Status = "APPROVED" | "CHANGES_REQUESTED" | "DONE" | "FAILED" | "IDLE" | "REVIEWING" | "SENT" | "WORKING";
  interface StoredEntry {
    role: "assistant" | "system" | "tool" | "user";
    parts: Array<TextPart | ReasoningPart | ToolCallPart>;
    time?: number | null;
    native_id?: string | null;
    native_parent_id?: string | null;
    native_turn_id?: string | null;
    model?: string | null;
    usage?: Usage | null;
    side_usage?: Array<SideUsage>;
    reply_id?: string | null;
    error?: string | null;
    compaction?: boolean;
    abandoned?: boolean;
    id: string;
    seq: number;
    turn: number;
    turn_id: string;
    parent_seq: number | null;
    payloads?: Array<Payload>;
  }
  interface Stretch {
    entries: Array<ShownEntry>;
    turns: Array<Turn>;
  }
  interface Task {
    id: string;
    status: Status;
    round: number;
    revision: number;
    archived_at: number | null;
    title: string;
    mode: "custom" | "default";
    health: "attention" | "normal" | "reported-failure" | "session" | "waiting";
    folder: string;
    branch: string | null;
    slots: Array<SlotView>;
    created_at: number;
    updated_at: number;
    receipt_at: number | null;
    imported_from: string | null;
    instruction: string;
    summary: string;
    prompts: { [key: string]: string };
    events: Array<EventLine>;
    history: Pages;
  }
  interface TaskRun {
    state: "ended" | "running" | "stopping";
    outcome: "agent-failed" | "approved" | "archived" | "completed" | "failed" | "interrupted" | "no-receipt" | "replaced" | "round-limit" | null;
    reason: string;
  }
  interface TextPart {
    type: "text";
    text: string;
    injected?: boolean;
  }
  interface ToolCallPart {
    type: "tool_call";
    id: string;
    name: string;
    status: "blocked" | "completed" | "failed" | "pending";
    arguments?: any;
    result?: string | null;
    error?: string | null;
  }
  interface Turn {
    id: string;
    number: number;
    native_id: string | null;
    status: "completed" | "failed" | "running";
    started_at: number;
    finished_at: number | null;
    error: string | null;
    stopped: boolean;
  }
  interface Usage {
    input_tokens: number;
    output_tokens: number;
    cache_read_tokens: number;
    cache_write_tokens: number;
  }
  interface UsageTotal {
    key: string | null;
    requests: number;
    usage: Usage;
  }
}
