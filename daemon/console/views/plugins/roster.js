// The rows, as `watch_rows` tells of them.

import { watch } from '../../lib/api.js'

/** @import { Tone } from '../../ui/parts.js' */
/** @typedef {'pending' | 'loading' | 'active' | 'idle' | 'unloading' | 'backoff' | 'failed' | 'stopped'} State */
/** @typedef {{ service: string, part: string | null, providers: string[] }} Need */
/** @typedef {{ name: string, need: string, state: State, waitingFor: string[], error: string | null }} Part */
/** @typedef {{ number: number, client: string, state: State, pid: number | null, error: string | null }} Instance */
/** @typedef {{ time: string, row: string, part: string | null, from: State | null, state: State }} Transition */
/** @typedef {{ order: string[], warnings: string[], unapplied: { waits: boolean, cause: string } | null }} Configuration */

/**
 * @typedef {object} Row
 * @property {string} id
 * @property {State} state
 * @property {number | null} pid
 * @property {number} restarts
 * @property {string[]} waitingFor
 * @property {string | null} error
 * @property {string[]} notes
 * @property {string} command
 * @property {boolean} gate
 * @property {string[]} provides
 * @property {Need[]} needs
 * @property {Part[]} parts
 * @property {Instance[]} instances
 */

/**
 * @typedef {object} News
 * @property {Row[]} rows
 * @property {Transition[]} transitions
 * @property {Configuration} [configuration]
 * @property {Record<string, number>} [memory]
 */

const HISTORY_LENGTH = 30

/** @type {Record<State, Tone>} */
export const TONES = {
  active: 'good',
  loading: 'busy',
  unloading: 'busy',
  pending: 'warn',
  backoff: 'bad',
  failed: 'bad',
  idle: 'quiet',
  stopped: 'quiet',
}

export class Roster {
  /** @type {Map<string, Row>} in the configuration's order */
  rows = new Map()
  /** @type {Map<string, number>} */
  memory = new Map()
  /** @type {Map<string, Transition[]>} oldest first */
  history = new Map()
  /** @type {Configuration | undefined} missing until the daemon has answered */
  configuration

  /**
   * @param {AbortSignal} signal
   * @param {(transitions: Transition[]) => void} onChange
   */
  constructor(signal, onChange) {
    watch('watch_rows', {}, signal, (/** @type {News} */ news, isFirst) => {
      if (isFirst) for (const known of [this.rows, this.memory, this.history]) known.clear()
      this.#take(news)
      onChange(news.transitions)
    })
  }

  /** @param {News} news */
  #take({ rows, transitions, configuration, memory }) {
    for (const row of rows) this.rows.set(row.id, row)
    for (const transition of transitions) {
      this.history.set(transition.row, [...(this.history.get(transition.row) ?? []), transition].slice(-HISTORY_LENGTH))
    }
    if (memory) this.memory = new Map(Object.entries(memory))
    if (!configuration) return
    this.configuration = configuration
    this.rows = new Map(configuration.order.map((id) => [id, /** @type {Row} */ (this.rows.get(id))]))
    for (const id of this.history.keys()) if (!this.rows.has(id)) this.history.delete(id)
  }

  /**
   * The rows that inject this service from this row.
   * @param {string} id
   * @param {string} [service] any, if it is left out
   */
  dependentsOf(id, service) {
    /** @param {Need} need */
    const isIt = (need) => !service || need.service === service || need.service === service.replace(/\/[^/]*$/, '/*')
    return [...this.rows.values()].filter((row) => row.needs.some((need) => need.providers.includes(id) && isIt(need)))
  }
}

/**
 * @param {Row} row
 * @param {string} filter
 */
export function matches(row, filter) {
  const text = [row.id, row.state, ...row.provides].join(' ').toLowerCase()
  return filter.toLowerCase().split(/\s+/).every((word) => text.includes(word))
}

/** @param {Row | Part} unit */
export function trouble({ error, waitingFor }) {
  return waitingFor.length > 0 ? `Waiting for ${waitingFor.join(', ')}` : error
}

/**
 * `Date` would drop all but the milliseconds.
 * @param {Transition} earlier
 * @param {Transition} later
 */
export function microsecondsBetween(earlier, later) {
  /** @param {string} time */
  const exact = (time) => Date.parse(time.replace(/\.\d+/, '')) * 1e3 + Number(time.match(/\.\d+/)?.[0] ?? 0) * 1e6
  return Math.round(exact(later.time) - exact(earlier.time))
}
