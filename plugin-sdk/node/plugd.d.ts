// What plugd adds to dsh's types. Name this file in tsconfig.json, and install the `@deepseek-ai` packages that it imports.

import type {} from '@deepseek-ai/cordis'
import type { UserMessage } from '@deepseek-ai/dsh-llm'
import type {} from '@deepseek-ai/dsh-system-prompt'
import type { ToolGuard } from '@deepseek-ai/dsh-tools'
import type { ApprovalOutcome } from '@deepseek-ai/dsh-user-approval'

/** Who a call is for. */
export interface CallContext {
  /** `cli`, `mcp:` and a client's name, or `plugin:` and a row's id. */
  client: string
  session?: string
  preset?: string
  /** The absolute path of the working folder. */
  cwd: string
}

/** `exec.agent`: the same object for every call of a session. */
export interface SessionAgent {
  id: string
  session: { id: string; header: { id: string; cwd: string; agentPreset?: string }; events: unknown[] }
  /** Leaves a message for the next turn. */
  followup(message: UserMessage): void
  /** Leaves a message for the next step. */
  steer(message: UserMessage): void
  /** Like `steer`, but an idle agent stays idle. */
  inject(message: UserMessage): void
  cancel(cause?: unknown): void
}

export interface CommandDefinition {
  name: string
  description: string
  input?: { hint: string }
  /** `false` keeps what follows the name out of the session's log. */
  recordInput?: boolean
  handler(invocation: {
    commandId: string
    agent: SessionAgent
    /** What followed the name, with a space before it. */
    rawInput: string
    attachments: never[]
    signal: AbortSignal
  }): CommandResult | Promise<CommandResult>
}

export type CommandResult = { kind: 'success'; text?: string } | { kind: 'error'; text: string }

/** `list` and `find` see the commands of this process. */
export interface Commands {
  register(definition: CommandDefinition): () => void
  list(): Pick<CommandDefinition, 'name' | 'description' | 'input'>[]
  find(agent: unknown, name: string): CommandDefinition | undefined
}

/** The request that the running code is working for: a tool call, a service call, an event or a job. */
export interface Call {
  readonly context: CallContext
  readonly signal: AbortSignal
  progress(progress: number, total?: number, message?: string): void
  /** Sends a piece of a streamed answer, or of a job's output. */
  chunk(data: unknown): void
}

/** MCP's hints about a tool. */
export interface Annotations {
  title?: string
  readOnlyHint?: boolean
  destructiveHint?: boolean
  idempotentHint?: boolean
  openWorldHint?: boolean
}

export interface ListenerOptions {
  prepend?: boolean
  /** A call that matches none of these never visits the listener. */
  when?: { tools?: string[]; annotations?: Annotations }[]
  /** For `tools/result`: each record is offered until it is taken. */
  reliable?: boolean
}

export interface ApprovalQuestion {
  toolName: string
  reason?: string
  /** By default, those of the running call. */
  arguments?: unknown
  signal?: AbortSignal
}

export interface JobSpec {
  kind: string
  label: string
  /** Ignored: a job belongs to the session of the call that starts it. */
  owner?: unknown
  outputLimitBytes?: number
  run(): {
    cancel(): void
    done: Promise<{ status?: 'completed' | 'killed' | 'failed'; detail?: string; output?: string } | void>
    /** Returns the output that is new since it was last asked. */
    readOutput?(): string
  }
}

export interface Job {
  id: string
  kind: string
  label: string
  status: 'running' | 'stopping' | 'completed' | 'killed' | 'failed'
  detail?: string
  startedAt: number
  finishedAt?: number
}

export interface Jobs {
  /** Returns the job's id. */
  start(spec: JobSpec): string
  list(): Job[]
  get(id: string): Job
  read(id: string): { text: string; snapshot: Job }
  kill(id: string, caller?: unknown, reason?: string): 'requested' | 'already-finished'
  wait(id: string, timeoutMs: number, caller?: unknown, signal?: AbortSignal): Promise<Job>
  onJobDone(listener: (job: Job) => unknown): () => void
}

/** A service in another process. Each method gives a promise, which `for await` can also read chunk by chunk. */
export type Remote<Service> = {
  [Name in keyof Service]: Service[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args | [...Args, AbortSignal]) => Promise<Awaited<Result>> & AsyncIterable<unknown>
    : never
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    commands: Commands
    jobs: Jobs
    workspace: { root(): string }
    plugd: {
      readonly call: Call | undefined
      /** The services that exist now. The pattern may end in `*`. */
      services(pattern: string): string[]
    }
    log(...values: unknown[]): void
  }

  interface EventOptions extends ListenerOptions {}
}

declare module '@deepseek-ai/dsh-user-approval' {
  interface ApprovalService {
    request(question: ApprovalQuestion): Promise<ApprovalOutcome>
  }
}

declare module '@deepseek-ai/dsh-tools' {
  interface ToolExecution {
    readonly context: CallContext
    readonly annotations?: Annotations
    /** What policy decided, for a listener of `tools/result`. */
    readonly ruling?: 'allowed' | 'approved' | 'denied' | 'blocked' | 'none'
  }

  interface DefineToolOptions<S, O> {
    readonly annotations?: Annotations
  }

  interface ToolRunContext {
    progress: Call['progress']
  }

  interface ToolRuntime {
    guard(guard: ToolGuard, options: ListenerOptions): () => void
  }

  type ToolCallId = ToolExecution['callId']
  function brandString<Brand extends string = string>(text: string): Brand
}
