// The WebSocket to the control API, which is opened again for as long as the token holds.

import { parse } from './json.js'

const RETRY_MS = { first: 100, longest: 2000 }

/** An error that has a name, such as `DENIED`. */
export class Fault extends Error {
  /** @param {{ code?: string | number | null, message: string }} fault */
  constructor({ code, message }) {
    super(message)
    this.code = typeof code === 'string' ? code : undefined
  }
}

export const DISCONNECTED = 'DISCONNECTED'

/** One connection. What was asked or subscribed on it ends with it. */
export class Link {
  #socket
  #lastId = 0
  #closing = new AbortController()
  /** @type {Map<number, { resolve: (result: any) => void, reject: (error: unknown) => void }>} */
  #asked = new Map()
  /** @type {Map<string | number, (item: any) => void>} */
  #subscribers = new Map()

  /** @param {WebSocket} socket */
  constructor(socket) {
    this.#socket = socket
    socket.addEventListener('message', ({ data }) => this.#receive(parse(data)))
    socket.addEventListener('close', () => {
      this.#closing.abort(new Fault({ code: DISCONNECTED, message: 'The connection to plugd was lost.' }))
      for (const { reject } of this.#asked.values()) reject(this.closed.reason)
    })
  }

  get closed() {
    return this.#closing.signal
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {(result: any) => void} [atOnce] runs before the next message is read
   * @returns {Promise<any>}
   */
  request(method, params, atOnce) {
    return new Promise((resolve, reject) => {
      this.closed.throwIfAborted()
      const id = ++this.#lastId
      this.#asked.set(id, { resolve: (result) => resolve(atOnce ? atOnce(result) : result), reject })
      this.#socket.send(JSON.stringify({ jsonrpc: '2.0', id, method, params }))
    })
  }

  /**
   * @param {string} method
   * @param {string} unsubscribe
   * @param {object} params
   * @param {(item: any) => void} onItem
   * @param {AbortSignal} signal
   */
  async subscribe(method, unsubscribe, params, onItem, signal) {
    await this.request(method, params, (id) => {
      const end = () => {
        this.#subscribers.delete(id)
        this.request(unsubscribe, [id]).catch(() => {})
      }
      this.#subscribers.set(id, onItem)
      if (signal.aborted) end()
      else signal.addEventListener('abort', end, { signal: this.closed })
    })
  }

  /** @param {{ id: number, result?: any, error?: any, params?: { subscription: string | number, result?: any } }} message */
  #receive({ id, result, error, params }) {
    if (params) return 'result' in params && this.#subscribers.get(params.subscription)?.(params.result)
    const asked = this.#asked.get(id)
    this.#asked.delete(id)
    if (error) asked?.reject(new Fault(error))
    else asked?.resolve(result)
  }
}

/**
 * Gives each new link to `onChange`, and `null` when it is lost.
 * @param {(link: Link | null) => void} onChange
 */
export async function stayConnected(onChange) {
  for (let delay = RETRY_MS.first; ; delay = Math.min(delay * 2, RETRY_MS.longest)) {
    const link = await open().catch(() => null)
    if (link) {
      onChange(link)
      await new Promise((resolve) => link.closed.addEventListener('abort', resolve))
      delay = RETRY_MS.first
    }
    onChange(null)
    await new Promise((resolve) => setTimeout(resolve, delay))
  }
}

/** @returns {Promise<Link>} */
async function open() {
  const token = localStorage.getItem('token') ?? ''
  // A WebSocket does not say why it was refused. This does, and it renews the pass after a restart.
  const { status } = await fetch('pass', { method: 'POST', headers: { authorization: `Bearer ${token}` } })
  if (status === 401 || status === 403) location.replace(`../${location.hash}`)
  const encoded = btoa(token).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')
  const socket = new WebSocket('../api', ['plugd', `bearer.${encoded}`])
  return new Promise((resolve, reject) => {
    socket.addEventListener('open', () => resolve(new Link(socket)))
    socket.addEventListener('close', reject)
  })
}
