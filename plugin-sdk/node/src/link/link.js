// JSON-RPC with the daemon: requests both ways, and their cancellation.

import { decodeError, encodeError, fault } from './faults.js'
import { faithfulJson } from './payloads.js'
import { Pipe } from './pipe.js'
import { Request, currentRequest, scope } from './request.js'

/** @typedef {(request: Request) => unknown} Handler */
/**
 * @typedef {object} CallOptions
 * @property {AbortSignal} [signal]
 * @property {(data: any, size: number) => void} [onChunk]
 * @property {(cancel: () => void) => void} [onSent] Gets a way to cancel that costs less than a signal.
 */

export class Link {
  pipe = new Pipe((message) => this.receive(message))
  #handlers
  #lastId = 0
  /** @type {Map<number, Request>} */
  #serving = new Map()
  /** @type {Map<number, {settle: (answer: import('./pipe.js').Message) => void} & CallOptions>} */
  #awaited = new Map()

  /** @param {Map<string, Handler>} handlers */
  constructor(handlers) {
    this.#handlers = handlers
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {CallOptions} [options]
   * @returns {Promise<any>}
   */
  call(method, params, { signal, onChunk, onSent } = {}) {
    return new Promise((resolve, reject) => {
      const id = this.#ask(method, params)
      const cancel = () => this.notify('cancel', { id })
      onSent?.(cancel)
      if (signal?.aborted) cancel()
      signal?.addEventListener('abort', cancel)
      this.#awaited.set(id, {
        onChunk,
        settle({ result, error }) {
          signal?.removeEventListener('abort', cancel)
          if (error) reject(decodeError(error))
          else resolve(result)
        },
      })
    })
  }

  /**
   * For the parts of dsh's API that are synchronous. The daemon must be able to answer without asking any plugin.
   * @param {string} method
   * @param {object} params
   */
  callNow(method, params) {
    const id = this.#ask(method, params)
    const { result, error } = this.pipe.waitFor((message) => message.id === id && !message.method)
    if (error) throw decodeError(error)
    return result
  }

  /**
   * Written at once, since the sender may go on to hold the thread.
   * @param {string} method
   * @param {object} params
   */
  notify(method, params) {
    this.pipe.send(`${JSON.stringify({ jsonrpc: '2.0', method, params })}\n`)
    this.pipe.flush()
  }

  /** @param {import('./pipe.js').Message} message */
  receive(message) {
    const { id, method, params } = message
    if (id === undefined) {
      if (method === 'cancel') this.#serving.get(params.id)?.cancel()
      if (method === 'chunk') this.#awaited.get(params.id)?.onChunk?.(params.data, message.size)
    } else if (method) {
      this.#serve(new Request(this, id, method, params, message.size))
    } else {
      this.#awaited.get(id)?.settle(message)
      this.#awaited.delete(id)
    }
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  #ask(method, params) {
    const id = ++this.#lastId
    const request = { jsonrpc: '2.0', id, method, params: { parent: currentRequest()?.id, ...params } }
    this.pipe.send(`${JSON.stringify(request)}\n`)
    return id
  }

  /** @param {Request} request */
  #serve(request) {
    const { method } = request
    try {
      const handler = this.#handlers.get(method)
      if (!handler) throw fault('METHOD_NOT_FOUND', `there is no method "${method}"`)
      const result = scope.run(request, handler, request)
      if (!(result instanceof Promise)) return this.#succeed(request, result)
      this.#serving.set(request.id, request)
      result.then(
        (result) => this.#succeed(request, result),
        (error) => this.#fail(request, error),
      )
    } catch (error) {
      this.#fail(request, error)
    }
  }

  /**
   * @param {Request} request
   * @param {unknown} result
   */
  #succeed(request, result) {
    if (request.errands) return request.afterErrands(() => this.#succeed(request, result))
    try {
      // Registrations may say Infinity for "no limit".
      const text = request.method === 'apply' ? JSON.stringify(result) : faithfulJson(result)
      this.#answer(request, `"result":${text}`)
    } catch (error) {
      const code = 'callId' in request.params ? 'INVALID_TOOL_OUTPUT' : 'INVALID_FRAME'
      this.#fail(request, fault(code, `the answer is not JSON: ${encodeError(error).message}`))
    }
  }

  /**
   * @param {Request} request
   * @param {unknown} error
   */
  #fail(request, error) {
    if (request.errands) return request.afterErrands(() => this.#fail(request, error))
    this.#answer(request, `"error":${JSON.stringify(encodeError(error))}`)
  }

  /**
   * @param {Request} request
   * @param {string} member
   */
  #answer(request, member) {
    request.answered = true
    this.#serving.delete(request.id)
    this.pipe.send(`{"jsonrpc":"2.0","id":${request.id},${member}}\n`)
  }
}
