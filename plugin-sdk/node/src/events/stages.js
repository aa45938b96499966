// The events that the daemon and the agent dispatch, with the arguments that dsh gives their listeners.

import { deepFreeze } from '@deepseek-ai/dsh-llm'
import { agentOf } from '../agent/agents.js'
import { agentEvents } from '../agent/hooks.js'
import { Execution } from '../tools/execution.js'
import { pack, unpack } from '../link/payloads.js'
import { decodeResult, encodeResult } from '../tools/results.js'

/**
 * @typedef {object} Shape
 * @property {(payload: any, request: import('../link/request.js').Request, found?: any) => any[]} args
 * @property {(payload: any) => Promise<unknown>} [find] Looks up what `args` needs.
 * @property {(payload: any) => unknown[]} [split] Makes several events of one, for an observer.
 * @property {'must' | 'may'} [wraps] Whether it is a waterfall. One that must decide fails by returning nothing.
 * @property {(args: any[]) => unknown} [payload] What inner listeners get, if a listener may change that.
 * @property {(value: any) => unknown} [decode] From what `next` answers.
 * @property {(value: any) => unknown} [encode] From what the listener returns.
 * @property {boolean} [gate] Whether it must fail closed.
 * @property {boolean} [observes] Whether its value is ignored.
 */

/** @type {Shape['args']} */
const call = (payload, request) => [Execution.of(payload, request, true)]

/** @type {Shape['args']} */
const callAndResult = (payload, request) => [...call(payload.call, request), deepFreeze(decodeResult(payload.result))]

/** @param {object} prompt */
export const decodeAssembly = (prompt) => ({ contexts: [], variables: {}, ...prompt })

/** @param {import('../link/request.js').Request} request */
export const assemblyContext = (request) => ({ agent: agentOf(request.context), signal: request.signal })

/** @type {Map<string, Shape>} */
export const daemonEvents = new Map(
  Object.entries(
    /** @satisfies {Record<string, Shape>} */ ({
      ...agentEvents,
      'tools/pre-execute': { gate: true, args: call, wraps: 'must' },
      'tools/guard': { gate: true, args: call },
      'tools/execute': { gate: true, args: call, wraps: 'must', decode: decodeResult, encode: encodeResult },
      'tools/post-execute': { gate: true, args: callAndResult, wraps: 'must' },
      'tools/result': { args: callAndResult, observes: true },
      'tools/change': { args: () => [], observes: true },
      'system-prompt/change': { args: () => [], observes: true },
      'jobs/done': { args: (job) => [job], observes: true },
      'approval/request': {
        args: (asked, { signal }) => [{ ...asked, toolName: asked.tool, agent: agentOf(asked.context), signal }],
        wraps: 'must',
      },
      'system-prompt/assemble': {
        args: (prompt, request) => [decodeAssembly(prompt), assemblyContext(request)],
        wraps: 'must',
        payload: ([assembly]) => assembly,
        decode: decodeAssembly,
      },
    }),
  ),
)

/**
 * An event of a plugin's own. Its listener is not told the mode, so it always gets a `next`.
 * @type {Shape}
 */
export const pluginEvent = { args: unpack, wraps: 'may', payload: pack }
