// `exec`: a tool call, as bodies and listeners see it. Whatever costs time is made on first use.

import { deepFreeze } from '@deepseek-ai/dsh-llm'
import { agentOf } from '../agent/agents.js'

/** @typedef {import('../link/request.js').Request} Request */
/** @typedef {{callId: number, rootCallId?: number, name: string, arguments: any, annotations?: object}} Call */

/** A process may not hear of a call's end, so only so many are remembered between stages. */
const MAX_REMEMBERED = 1024
const MAX_REMEMBERED_BYTES = 64 << 20

/** @type {Map<number, {exec: Execution, size: number}>} */
const remembered = new Map()
let rememberedBytes = 0

/**
 * @param {number} callId
 * @param {Execution} exec
 * @param {number} size That of the request which it holds.
 */
function keep(callId, exec, size) {
  rememberedBytes += size - (remembered.get(callId)?.size ?? 0)
  remembered.set(callId, { exec, size })
  for (const [oldest, kept] of remembered) {
    if (remembered.size <= MAX_REMEMBERED && rememberedBytes <= MAX_REMEMBERED_BYTES) return
    if (oldest === callId) continue
    remembered.delete(oldest)
    rememberedBytes -= kept.size
  }
}

export class Execution {
  /** @type {AbortSignal | undefined} What a wrapper has put in place of the signal. */
  swappedSignal
  /** @type {unknown[] | undefined} */
  deferredContexts
  /** @type {true | undefined} */
  concludesTurn
  #call
  #request
  /** @type {symbol | undefined} */
  #token

  /**
   * The same object at every stage that asks to `remember` it, and at those in between.
   * @param {Call} call
   * @param {Request} request
   * @param {boolean} remember
   */
  static of(call, request, remember) {
    const exec = remembered.get(call.callId)?.exec ?? new Execution(call, request)
    exec.enter(request)
    if (remember) {
      deepFreeze(exec.arguments)
      keep(call.callId, exec, request.size)
    }
    return exec
  }

  /**
   * @param {Call} call
   * @param {Request} request
   */
  constructor(call, request) {
    this.#call = call
    this.#request = request
    this.name = call.name
    this.arguments = call.arguments
    this.annotations = call.annotations
  }

  /**
   * Begins a stage, or returns to one.
   * @param {Request} request
   * @param {AbortSignal} [swappedSignal]
   */
  enter(request, swappedSignal) {
    this.#request = request
    this.swappedSignal = swappedSignal
  }

  get callId() {
    return String(this.#call.callId)
  }

  get rootCallId() {
    return String(this.#call.rootCallId ?? this.#call.callId)
  }

  get token() {
    return (this.#token ??= Symbol(this.callId))
  }

  /** Only a nested call has one. */
  get parent() {
    return this.#call.rootCallId === undefined ? undefined : Symbol.for('plugd.parent')
  }

  get signal() {
    return this.swappedSignal ?? this.#request.signal
  }

  set signal(signal) {
    this.swappedSignal = signal
  }

  /** @returns {import('../../plugd.js').CallContext} */
  get context() {
    const { payload, event } = this.#request.params
    return event === 'tools/result' ? payload.context : this.#request.context
  }

  /** @returns {string | undefined} What policy decided, for a listener of `tools/result`. */
  get ruling() {
    const { payload, event } = this.#request.params
    return event === 'tools/result' ? payload.ruling : undefined
  }

  get agent() {
    return agentOf(this.context)
  }

  // Getters, so that they work when taken out of `exec`.
  get progress() {
    return this.#request.progress.bind(this.#request)
  }

  get deferContext() {
    return (/** @type {unknown} */ message) => void (this.deferredContexts ??= []).push(message)
  }

  get concludeTurn() {
    return () => void (this.concludesTurn = true)
  }
}
