// A request of the daemon's, and which one the running code is working for.

import { AsyncLocalStorage } from 'node:async_hooks'

/** @type {AsyncLocalStorage<Request>} */
export const scope = new AsyncLocalStorage()

/** The unanswered request that the running code descends from. */
export function currentRequest() {
  const request = scope.getStore()
  return request?.answered ? undefined : request
}

export class Request {
  answered = false
  /** @type {Promise<unknown> | undefined} Calls that nobody awaits, but which must end before it is answered. */
  errands
  #cancelled = false
  /** @type {AbortController | undefined} */
  #controller

  /**
   * @param {import('./link.js').Link} link
   * @param {number} id
   * @param {string} method
   * @param {any} params
   * @param {number} size The length of its line.
   */
  constructor(link, id, method, params, size) {
    this.link = link
    this.id = id
    this.method = method
    this.params = params
    this.size = size
  }

  /** Made on first use, since it costs more than the rest of a call. */
  get signal() {
    this.#controller ??= new AbortController()
    if (this.#cancelled) this.#controller.abort()
    return this.#controller.signal
  }

  /** @returns {import('../../plugd.js').CallContext} */
  get context() {
    return this.params.context
  }

  /**
   * @param {() => void} answer
   * @returns {void}
   */
  afterErrands(answer) {
    this.errands?.then(answer)
    this.errands = undefined
  }

  cancel() {
    this.#cancelled = true
    this.#controller?.abort()
  }

  /**
   * @param {number} progress
   * @param {number} [total]
   * @param {string} [message]
   */
  progress(progress, total, message) {
    if (!this.link.pipe.isBackedUp) this.link.notify('progress', { id: this.id, progress, total, message })
  }

  /** @param {unknown} data */
  chunk(data = null) {
    this.link.notify('chunk', { id: this.id, data })
  }
}
