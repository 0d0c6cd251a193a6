// What the API answers. docs/api.md describes each field.

export interface Period {
  past_days?: number;
  future_days?: number;
  month?: string;
  year?: string;
  from?: string;
  to?: string;
}

export interface Job {
  command: "run" | "sweep" | "verify" | "undo" | "purge" | "publish" | "schedule";
  flows?: string[];
  lakes?: string[];
  name?: string;
  run?: number;
  full?: boolean;
  together?: boolean;
  period?: Period | null;
  force?: boolean;
  dry_run?: boolean;
  repair?: boolean;
}

export interface Run {
  run: number;
  flow: string;
  mode: string;
  status: string;
  read: number;
  inserted: number;
  updated: number;
  deleted: number;
  restored: number;
  rejected: number;
  missing?: number;
  extra?: number;
  different?: number;
  misread?: string[];
  miscounted?: number | null;
  unchecked?: string[];
  started_at: string;
  seconds: number;
  reason: string;
  schedule: string | null;
  started_by: string | null;
  message: string | null;
  warnings: string[];
  dry_run: boolean;
  job: Job;
  forceable: boolean;
  cancelled: boolean;
}

export interface RunDetail extends Run {
  period: Period | null;
  settled: boolean;
  superseded_by: number | null;
  undone_by: number | null;
  rejects: { run: number; key: string | null; column: string | null; value: string | null; reason: string }[] | null;
  unavailable: string | null;
}

export type Health = "failing" | "held" | "partial" | "stale" | "new" | "ok";

export interface Flow {
  flow: string;
  table: string;
  configured: boolean;
  adopter?: string;
  mirror: string | null;
  source: string | null;
  source_table: string | null;
  load: string | null;
  key: string[];
  cursor: string | null;
  window_column: string | null;
  loaded_at: string | null;
  live: number | null;
  deleted: number | null;
  rejected: number | null;
  last_run: Run | null;
  mark: string | null;
  health: Health;
  problems: { mode: string; status: string; run: number; message: string }[];
  remedy: { job: Job; forceable: boolean; source_down: boolean } | null;
  current_at: string | null;
}

export interface Lake extends Pick<Flow, "health" | "problems" | "remedy" | "current_at" | "last_run"> {
  lake: string;
  delta: string;
  site: string;
}

export interface Progress {
  run: number;
  flow: string;
  mode: string;
  phase: string;
  rows: number;
  expected: number | null;
}

export interface ActiveJob {
  job: number;
  schedule: string | null;
  waiting: string[];
  runs: Progress[];
  cancelled: string[];
}

export interface Probe {
  source: string;
  rule?: string;
  table?: string | string[];
  tables?: string | string[];
  column?: string;
  query?: string;
  every?: string;
}

export interface Step extends Period {
  flow?: string;
  mode?: string;
  repair?: boolean;
  together?: string | string[];
  check?: string | string[];
  publish?: string | string[];
  backup?: string;
  purge?: string;
  export?: string;
  format?: string;
  keep?: number;
  continue_on_error?: boolean;
}

export interface Definition {
  cron?: string;
  every?: string;
  probe?: Probe;
  steps: (string | Step)[];
}

export interface Schedule {
  name: string;
  definition: Definition;
  in_file: boolean;
  when: string;
  steps: string[];
  cron_words: string | null;
  paused: boolean;
  running: boolean;
  next_run_at: string | null;
  last_run: {
    status: string;
    started_at: string;
    seconds: number;
    reason: string;
    message: string | null;
    skipped: string[];
    cancelled: boolean;
  } | null;
  probe: {
    state: string;
    value: string | null;
    checked_at: string | null;
    silent_since: string | null;
    error: string | null;
  } | null;
  error: string | null;
}

export interface Caller {
  user: string;
  role: "admin" | "reader";
}

export interface Check {
  check: string;
  sql: string;
  last_result: { status: string; message: string | null; started_at: string } | null;
}

export interface Status {
  caller: Caller;
  checks: Check[];
  version: string;
  timezone: string | null;
  config: { path: string; error: string | null; restart_needed: string[] };
  serve: { postgres: string };
  unavailable: string | null;
  flows: Flow[];
  lakes?: Lake[];
  schedules: Schedule[];
  jobs: ActiveJob[];
}

export interface Source {
  name: string;
  kind: string;
  dialect: string | null;
}

export interface SourceTable {
  table: string;
  is_view: boolean;
  flows: string[];
}

/** The keys that have a field. It may have any other of a flow. */
export interface FlowDefinition {
  table?: string;
  key?: string | string[];
  load?: string;
  cursor?: string | string[];
  window_column?: string;
  where?: string;
  deleted_when?: string;
  fresh_within?: string;
  history?: boolean;
  on_bad_row?: string;
  columns?: string | string[];
  exclude?: string | string[];
  types?: Record<string, string>;
}

export interface Suggestion {
  name: string;
  definition: FlowDefinition;
  columns: { name: string }[];
}

export interface Preview {
  columns: string[];
  rows: (string | null)[][];
  problems: string[];
}

export interface AddedFlow {
  name: string;
  definition: FlowDefinition;
  yaml: string;
  error: string | null;
}

export interface Layout {
  key: string[];
  history: boolean;
  columns: Column[];
}

export interface ProbeReport {
  sql: string;
  value: string;
  seconds: number;
  warnings: string[];
}

export interface Column {
  name: string;
  type: string;
  numeric: boolean;
}

export interface Table {
  schema: string;
  name: string;
  sql: string;
  columns: Column[];
}

export interface Result {
  columns: Column[];
  rows: (string | null)[][];
  truncated: boolean;
  seconds: number;
}

export interface QueryContent {
  sql: string;
  chart: unknown;
}

export interface SavedQuery extends QueryContent {
  name: string;
  order: number;
}

// The console's own.

/** How a result is shown. `x` and `y` name its columns. */
export interface Chart {
  kind: "table" | "bar" | "line";
  x: string;
  y: string[];
}

/** What an address names: `#/runs/41?flow=orders` has the item `41`. */
export interface Place {
  item: string | undefined;
  /** As they are now. When only they change, the view stays and is refreshed. */
  readonly params: URLSearchParams;
  /** Aborts when the user leaves. */
  signal: AbortSignal;
}

export interface View {
  element: HTMLElement;
  /** Called at first, and with each new status or params. Calls never overlap. */
  refresh(status: Status): void | Promise<void>;
}

/** A part of a flow's page. */
export interface FlowSection {
  element: HTMLElement;
  refresh(flow: Flow, status: Status): void | Promise<void>;
}

/** A line among the problems. The first line of `cause` says what happened, and the rest are hints. */
export interface Trouble {
  key: string;
  health: Health;
  title: Child;
  cause: string;
  actions: Child;
}

export type Child = Node | string | null | undefined | false | Child[];
export type Attributes = Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>;
