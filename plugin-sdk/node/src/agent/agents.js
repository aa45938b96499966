// `exec.agent`: one object for each session, since plugins keep what they know of a session in a WeakMap.

import { generationOf } from '../lifecycle/owners.js'
import { messageOf } from '../link/faults.js'
import { currentRequest } from '../link/request.js'
import { sourceOf, textOf } from './messages.js'

/** @typedef {import('../link/request.js').Request} Request */
/** @typedef {import('../../plugd.js').CallContext} CallContext */
/** @typedef {import('@deepseek-ai/dsh-llm').UserMessage} UserMessage */

/** The daemon does not say when a session ends, so the one that has been quiet for longest is forgotten. */
const MAX_AGENTS = 4096

/** @type {Map<string, Agent>} By the context of their calls, and by the id of their log once an event has named it. */
const agents = new Map()
/** @type {WeakMap<Request, {agent: Agent, prompt?: string}>} */
const commands = new WeakMap()
/** @type {import('@deepseek-ai/cordis').Context} */
let root

/**
 * Agents outlive an apply, so they use the latest.
 * @param {typeof root} context
 */
export function reachAgentsThrough(context) {
  root = context
}

/**
 * The log that a call belongs to, if an agent made it.
 * @param {Pick<CallContext, 'session'>} context
 */
export const storedSession = ({ session }) => session?.slice(session.lastIndexOf('/') + 1)

/**
 * @param {string} service
 * @param {string} method
 * @param {object} params
 * @param {Request} [parent]
 */
const call = (service, method, params, parent) => generationOf(root).call('services/call', { service, method, params, parent: parent?.id })

class Agent {
  #log
  /** @type {Promise<unknown>} Keeps messages in order. */
  #sent = Promise.resolve()

  /** @param {CallContext} context */
  constructor({ client, session, preset, cwd }) {
    const id = (this.id = session ?? client)
    this.session = { id, header: { id, cwd, agentPreset: preset }, events: [] }
    this.#log = storedSession({ session })
  }

  /** @param {UserMessage} message */
  followup(message) {
    this.#send(message, 'followup')
  }

  /** @param {UserMessage} message */
  steer(message) {
    this.#send(message, 'steer')
  }

  /** @param {UserMessage} message */
  inject(message) {
    this.#send(message, 'inject')
  }

  /** It is answered once the turn is over, so a call within that turn must not wait for it. */
  cancel() {
    call('agents', 'cancel', { session: this.#log ?? this.id }).catch((error) => this.#warn('cancel', error))
  }

  /**
   * @param {UserMessage} message
   * @param {string} delivery
   */
  #send(message, delivery) {
    const { content } = message
    if (!Array.isArray(content)) throw new TypeError(`agent.${delivery} takes a message whose content is a list of blocks`)
    const request = currentRequest()
    const command = request && commands.get(request)
    if (command?.agent === this && delivery !== 'inject' && content.every(({ type }) => type === 'text')) {
      command.prompt = [command.prompt, textOf(content)].filter(Boolean).join('\n\n')
      return
    }
    const params = { session: this.#log ?? this.id, content, delivery, source: sourceOf(message) }
    this.#sent = this.#sent.then(() => call('agents', 'send', params, request)).catch((error) => this.#warn(delivery, error))
    if (request) request.errands = Promise.all([request.errands, this.#sent])
  }

  /**
   * @param {string} method
   * @param {unknown} error
   */
  #warn(method, error) {
    root.logger.warn('agent.%s did not reach the session %s: %s', method, this.id, messageOf(error))
  }

  /** @param {string} log */
  static find(log) {
    return [...agents.values()].find((agent) => agent.#log === log)
  }
}

/**
 * @param {string} key
 * @param {Agent} agent
 */
function remember(key, agent) {
  agents.delete(key)
  agents.set(key, agent)
  if (agents.size > MAX_AGENTS) agents.delete(agents.keys().next().value ?? key)
  return agent
}

/** @param {CallContext} context */
export function agentOf(context) {
  const { client, session, preset, cwd } = context
  const key = JSON.stringify([session ?? client, preset, cwd])
  const stored = agents.get(`log ${storedSession(context)}`)
  return remember(key, agents.get(key) ?? (stored?.session.header.cwd === cwd ? stored : new Agent(context)))
}

/**
 * The agent of a session that an event names.
 * @param {string} session
 */
export async function agentNamed(session) {
  const key = `log ${session}`
  const known = () => agents.get(key) ?? Agent.find(session)
  const agent = known()
  if (agent) return remember(key, agent)
  const { header } = await call('sessions', 'read', { session, from: Number.MAX_SAFE_INTEGER }, currentRequest())
  return remember(key, known() ?? new Agent({ client: '', session, preset: header.preset, cwd: header.cwd }))
}

/**
 * Collects what a command says to wake its own agent. The person's client sends that, and so shows the turn.
 * @param {Request} request
 * @param {Agent} agent
 * @returns {{prompt?: string}}
 */
export function catchPrompt(request, agent) {
  const caught = { agent, prompt: undefined }
  commands.set(request, caught)
  return caught
}
