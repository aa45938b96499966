// A session's log: its tail first, then each new event exactly once, and earlier parts on request.

import { callService } from '../../../lib/api.js'
import { coalesced, watchEvents } from '../following.js'
import { CHUNK, REPLY_BOUNDS } from './events.js'
import { LASTING, Transcript } from './transcript.js'

/** @import { LogEvent } from './events.js' */

const END = 2 ** 52
const PAGE_BYTES = 512 << 10
/** A part has at least this many events that show. */
const PART = 100
const UNSHOWN = ['request/header']

export class SessionLog {
  transcript = new Transcript([], 0)
  /** The `seq` from which the conversation is shown. */
  first = 0
  /** @type {LogEvent[]} Before `first`, only those with a lasting effect. */
  #events = []
  /** @type {number | undefined} */
  #next
  #session
  #signal
  #onChange

  /**
   * @param {string} session
   * @param {AbortSignal} signal
   * @param {(news?: LogEvent) => void} onChange
   * @param {(failure?: Error) => void} onRead is told how each attempt to catch up went
   */
  constructor(session, signal, onChange, onRead) {
    this.#session = session
    this.#signal = signal
    this.#onChange = onChange
    this.catchUp = coalesced(() => this.#readOn().then(() => onRead(), onRead))
    /** @param {{ session: string, event: LogEvent }} news */
    const onNews = (news) => {
      if (news.session !== session) return
      if (this.#next === undefined || news.event.seq > this.#next) this.catchUp()
      else this.#add(news.event)
    }
    // No later event would show up a gap at the end of a turn.
    const onStatus = (/** @type {{ session: string }} */ activity) => activity.session === session && this.catchUp()
    watchEvents({ 'session/event': onNews, 'agent/status': onStatus }, signal, this.catchUp)
  }

  async showEarlier() {
    const { from, events } = await this.#partBefore(this.first)
    this.#splice(from, this.first, events)
    this.first = from
    this.#refold()
  }

  async #readOn() {
    if (this.#next === undefined) await this.#readTail()
    const events = await this.#read(this.#next ?? 0, END, {})
    events.forEach((event) => this.#add(event))
  }

  async #readTail() {
    const { next } = await callService('sessions', 'read', { session: this.#session, from: END }, { signal: this.#signal })
    const { from, events } = await this.#partBefore(next)
    // Most of a log is chunks, and only those of an unfinished reply are needed.
    const bound = events.findLast(({ type }) => REPLY_BOUNDS.includes(type))
    this.#events = events.concat(await this.#read(bound?.seq ?? from, next, { types: [CHUNK] }))
    this.first = from
    this.#refold()
    const lasting = await this.#read(0, from, { types: LASTING })
    this.#splice(0, this.first, lasting.filter(({ seq }) => seq < this.first))
    this.#next = next
    this.#refold()
  }

  /** @param {number} end */
  async #partBefore(end) {
    /** @type {LogEvent[]} */
    let events = []
    let from = end
    for (let span = 2 * PART; from > 0 && events.length < PART; span *= 2) {
      const start = Math.max(0, from - span)
      events = (await this.#read(start, from, { except: [CHUNK, ...UNSHOWN] })).concat(events)
      from = start
    }
    const kept = events.slice(-2 * PART)
    return { from: kept.length < events.length ? kept[0].seq : from, events: kept }
  }

  /**
   * @param {number} from
   * @param {number} end
   * @param {{ types?: string[], except?: string[] }} filter
   */
  async #read(from, end, filter) {
    /** @type {LogEvent[][]} */
    const batches = []
    const options = { signal: this.#signal, onChunk: (/** @type {LogEvent[]} */ batch) => batches.push(batch) }
    while (from < end) {
      const query = { session: this.#session, from, maxBytes: PAGE_BYTES, ...filter }
      from = (await callService('sessions', 'read', query, options)).rest ?? end
    }
    return batches.flat().filter(({ seq }) => seq < end)
  }

  /** @param {LogEvent} event */
  #add(event) {
    if (event.seq !== this.#next) return
    this.#next++
    if (REPLY_BOUNDS.includes(event.type)) while (this.#events.at(-1)?.type === CHUNK) this.#events.pop()
    if (!UNSHOWN.includes(event.type)) this.#events.push(event)
    this.transcript.absorb(event)
    this.#onChange(event)
  }

  /**
   * @param {number} from
   * @param {number} end
   * @param {LogEvent[]} events what stands for that stretch from now on
   */
  #splice(from, end, events) {
    this.#events = [...this.#events.filter(({ seq }) => seq < from), ...events, ...this.#events.filter(({ seq }) => seq >= end)]
  }

  #refold() {
    this.transcript = new Transcript(this.#events, this.first)
    this.#onChange()
  }
}
