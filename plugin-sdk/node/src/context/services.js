// Services across processes: those provided here are offered to the daemon, and those of other rows appear as stand-ins.

import { setTimeout as sleep } from 'node:timers/promises'
import { Service, symbols } from '@deepseek-ai/cordis'
import { fault } from '../link/faults.js'
import { generationOf, generationsAround, mirrored } from '../lifecycle/owners.js'
import { isHeldBack, isIsolated } from '../lifecycle/parts.js'
import { pack, unpack } from '../link/payloads.js'

/** @typedef {import('@deepseek-ai/cordis').Context} Context */
/** @typedef {import('../link/request.js').Request} Request */

/** Asked of any object by `await` and `JSON.stringify`, so never taken for a remote method. */
const PROBES = new Set(['then', 'toJSON'])
const MAX_UNREAD_BYTES = 64 << 20

/** @param {Context} root */
export function bridgeServices(root) {
  const reflect = /** @type {any} */ (root.reflect)[symbols.original]
  const { _getImpl: findLocal, get, provide } = reflect

  /** @type {(this: {ctx: Context}, name: string, strict?: boolean) => unknown} */
  reflect._getImpl = function (name, strict) {
    const { ctx } = this
    if (isHeldBack(ctx.fiber, name)) return
    if (findLocal.call(this, name, false) || isIsolated(ctx, name)) return findLocal.call(this, name, strict)
    const injected = [...generationsAround(ctx)].some((generation) => generation.inject.includes(name))
    return injected ? { name, value: standIn(ctx, name), fiber: root.fiber } : undefined
  }

  /** @type {(this: {ctx: Context}, name: string, strict?: boolean) => unknown} */
  reflect.get = function (name, strict) {
    const { ctx } = this
    const found = get.call(this, name, strict)
    if (found !== undefined || !ctx.fiber.runtime || findLocal.call(this, name, false) || isIsolated(ctx, name)) return found
    return lookUp(ctx, name).includes(name) ? standIn(ctx, name) : undefined
  }

  /** @type {(this: {ctx: Context}, name: string, ...rest: unknown[]) => unknown} */
  reflect.provide = function (name, ...rest) {
    const { ctx } = this
    const register = () => provide.call(this, name, ...rest)
    if (isIsolated(ctx, name)) return register()
    return mirrored(ctx, register, (generation) => offer(generation, name, () => ctx.get(name, false)))
  }
}

/**
 * Registers a service with the daemon, and returns what undoes that.
 * @param {import('../lifecycle/generation.js').Generation} generation
 * @param {string} name
 * @param {(request: Request) => unknown} methods Gives the object whose method a request calls.
 */
export function offer(generation, name, methods) {
  return generation.add('services', name, name, (request) => serve(methods(request), request))
}

/**
 * @param {Context} ctx
 * @param {string} name
 * @returns {string[]}
 */
export function lookUp(ctx, name) {
  const generation = generationOf(ctx)
  // Code that outlives its plugin sees no services, as in Cordis.
  return generation.phase === 'over' && !ctx.fiber.inertia ? [] : generation.callNow('services/lookup', { name }).services
}

/**
 * @param {any} service
 * @param {Request} request
 */
async function serve(service, request) {
  const { method, params } = request.params
  if (typeof service?.[method] !== 'function' || method.startsWith('_') || method in Service.prototype) {
    throw fault('METHOD_NOT_FOUND', `the service "${request.params.service}" has no method "${method}"`)
  }
  const result = await service[method](...unpack(params))
  if (!result?.[Symbol.asyncIterator]) return result
  const chunks = result[Symbol.asyncIterator]()
  try {
    for (;;) {
      const { done, value } = await chunks.next()
      if (done) return value
      request.chunk(value)
      // A generator that never waits must still let a cancellation in.
      do await (request.link.pipe.isBackedUp ? sleep(1) : new Promise(setImmediate))
      while (request.link.pipe.isBackedUp)
      request.signal.throwIfAborted()
    }
  } finally {
    await chunks.return?.()
  }
}

/**
 * @param {Context} ctx
 * @param {string} service
 */
function standIn(ctx, service) {
  return new Proxy(/** @type {Record<string | symbol, unknown>} */ ({}), {
    get: (plain, method) =>
      typeof method === 'symbol' || PROBES.has(method) || method in plain
        ? plain[method]
        : (/** @type {unknown[]} */ ...args) => callRemote(ctx, service, method, args),
  })
}

/**
 * A promise of the answer, which `for await` can also read chunk by chunk.
 * @param {Context} ctx
 * @param {string} service
 * @param {string} method
 * @param {unknown[]} args
 * @param {AbortSignal} [signal] By default the last argument, if that is one.
 */
export function callRemote(ctx, service, method, args, signal) {
  if (args.at(-1) instanceof AbortSignal) signal = /** @type {AbortSignal} */ (args.pop())
  /** @type {{data: unknown, size: number}[]} */
  const chunks = []
  let unread = 0
  let streaming = false
  const onChunk = (/** @type {unknown} */ data, /** @type {number} */ size) => {
    if (unread > MAX_UNREAD_BYTES) return
    chunks.push({ data, size })
    unread += size
    // Whoever only awaits the answer has no use for the chunks, and the call goes on.
    if (unread > MAX_UNREAD_BYTES) chunks.length = 0
    if (unread > MAX_UNREAD_BYTES && streaming) cancel()
    wake()
  }
  let wake = () => {}
  let cancel = () => {}
  const answer = generationOf(ctx).call(
    'services/call',
    { service, method, params: pack(args) },
    { signal, onChunk, onSent: (stop) => (cancel = stop) },
  )
  async function* stream() {
    streaming = true
    let over = false
    const end = () => ((over = true), wake())
    answer.then(end, end)
    try {
      for (;;) {
        for (const { data, size } of chunks.splice(0)) {
          if (unread > MAX_UNREAD_BYTES) break
          unread -= size
          yield data
        }
        if (unread > MAX_UNREAD_BYTES) throw fault('OVERLOADED', "the stream's chunks came faster than they were read")
        if (chunks.length) continue
        if (over) return await answer
        await new Promise((resolve) => (wake = () => resolve(undefined)))
      }
    } finally {
      if (!over) cancel()
    }
  }
  return Object.assign(answer, { [Symbol.asyncIterator]: stream })
}
