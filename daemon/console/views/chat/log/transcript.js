// What a log means, as a pure fold. A live turn and a reloaded one go through the same `absorb`, and so look the same.

import { CHUNK, REPLY_BOUNDS } from './events.js'

/** @import { Block, Chunk, LogEvent, Mail, Todo } from './events.js' */

/**
 * One thing in the conversation. `outcome` is the data of the event that ends a call or a command.
 * @typedef {{ key: string, type: string, data: LogEvent['data'], outcome?: LogEvent['data'] }} Item
 */

/** The events that decide what is pinned, however long ago they were. */
export const LASTING = ['todo/write', 'plan/mode', 'inbox/inserted', 'inbox/discarded', 'user/message']

const SHOWN_AS_THEY_ARE = ['llm/retry', 'compaction/summary']

export class Transcript {
  /** @type {Todo[]} */
  todos = []
  isPlanning = false
  /** @type {Map<number, Mail>} By the `seq` of their insertion. */
  inbox = new Map()
  /** Whether the last turn ended before it was complete. */
  isUnfinished = false
  /** @type {Item[]} */
  #items = []
  /** @type {Map<string | number, Item>} Calls by their id, and commands by their `seq`. */
  #unanswered = new Map()
  /** @type {Map<number, Block>} */
  #streamed = new Map()
  #replyKey = 'reply'
  #first

  /**
   * @param {LogEvent[]} events
   * @param {number} first the `seq` before which nothing is shown
   */
  constructor(events, first) {
    this.#first = first
    events.forEach((event) => this.absorb(event))
  }

  /** @returns {Item[]} */
  get items() {
    const data = { message: { content: [...this.#streamed.values()] }, isStreaming: true }
    return this.#streamed.size ? [...this.#items, { key: this.#replyKey, type: 'assistant/message', data }] : this.#items
  }

  /** @param {LogEvent} event */
  absorb(event) {
    const { type, seq, data } = event
    const item = this.#apply(event, { key: String(seq), type, data })
    if (item && seq >= this.#first) this.#items.push(item)
    if (!REPLY_BOUNDS.includes(type)) return
    this.#streamed.clear()
    this.#replyKey = `reply after ${seq}`
  }

  /**
   * Gives the item that the event adds, if it adds one.
   * @param {LogEvent} event
   * @param {Item} item
   * @returns {Item | false | void}
   */
  #apply({ type, seq, data }, item) {
    switch (type) {
      case CHUNK:
        return data.chunks.forEach((/** @type {Chunk} */ chunk) => this.#stream(chunk))
      case 'assistant/message':
        return { ...item, key: this.#replyKey }
      case 'user/message':
        this.inbox.delete(data.queued)
        return data.source !== 'setting' && item
      case 'inbox/inserted':
        return void this.inbox.set(seq, data)
      case 'inbox/discarded': {
        const mail = this.inbox.get(data.queued)
        return this.inbox.delete(data.queued) && !mail?.source && { ...item, data: mail }
      }
      case 'tool/call':
      case 'command/run':
        this.#unanswered.set(data.callId ?? seq, item)
        return item
      case 'tool/result':
      case 'command/done': {
        const asked = this.#unanswered.get(data.callId ?? data.run)
        // A call that never ran has only its result.
        if (!this.#unanswered.delete(data.callId ?? data.run) || !asked) return { ...item, outcome: data }
        return void (asked.outcome = data)
      }
      case 'turn/start':
        return void (this.isUnfinished = false)
      case 'turn/end':
        return (this.isUnfinished = data.reason !== 'completed') && item
      case 'todo/write':
        return void (this.todos = data.todos)
      case 'plan/mode':
        return void (this.isPlanning = data.active)
      default:
        return SHOWN_AS_THEY_ARE.includes(type) && item
    }
  }

  /** @param {Chunk} chunk */
  #stream({ type, index, text = '', name, block }) {
    const before = this.#streamed.get(index)
    if (block) this.#streamed.set(index, block)
    if (!type.endsWith('-delta')) return
    const kind = type.slice(0, -'-delta'.length)
    this.#streamed.set(index, { type: kind, text: (before?.text ?? '') + text, name: before?.name ?? name })
  }
}
