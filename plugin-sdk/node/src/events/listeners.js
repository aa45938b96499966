// Running a listener for an `event` request.

import { Execution } from '../tools/execution.js'

/** @typedef {import('../link/request.js').Request} Request */
/** @typedef {import('./stages.js').Shape} Shape */

/** What `next()` returns. It asks the daemon only once someone waits for it, so `return next()` need not ask at all. */
class Rest {
  /** @type {Promise<unknown> | undefined} */
  started
  #run

  /** @param {() => Promise<unknown>} run */
  constructor(run) {
    this.#run = run
  }

  start() {
    return (this.started ??= this.#run())
  }

  /** @param {[any?, any?]} handlers */
  then(...handlers) {
    return this.start().then(...handlers)
  }

  /** @param {any} handler */
  catch(handler) {
    return this.start().catch(handler)
  }

  /** @param {any} handler */
  finally(handler) {
    return this.start().finally(handler)
  }
}

/**
 * @param {import('../lifecycle/generation.js').Generation} generation
 * @param {Shape} shape
 * @param {Function} listener
 * @param {Request} request
 */
export async function runListener(generation, shape, listener, request) {
  const found = shape.find && (await shape.find(request.params.payload))
  if (shape.split) {
    for (const piece of shape.split(request.params.payload)) await listener(...shape.args(piece, request, found))
    return {}
  }
  const args = shape.args(request.params.payload, request, found)
  if (!shape.wraps) {
    const value = await listener(...args)
    if (shape.observes) return {}
    // JSON would drop it, and a guard that says nothing allows.
    if (typeof value === 'function' || typeof value === 'symbol') throw new TypeError(`a guard returned a ${typeof value}, not a reason`)
    return { value }
  }
  const payloadText = () => shape.payload && JSON.stringify(shape.payload(args))
  const original = payloadText()
  const exec = args[0] instanceof Execution ? args[0] : undefined
  /** @type {string | undefined} */
  let told
  const askRest = async () => {
    const signal = exec?.swappedSignal
    const payload = payloadText() === original ? undefined : shape.payload?.(args)
    try {
      const answer = await generation.call('next', { parent: request.id, payload }, { signal })
      const value = shape.decode ? shape.decode(answer) : answer
      told = JSON.stringify(value)
      return value
    } finally {
      exec?.enter(request, signal)
    }
  }
  /** @type {Rest[] | undefined} */
  let unstarted = []
  const next = () => {
    if (!unstarted) return askRest()
    unstarted.push(new Rest(askRest))
    return unstarted.at(-1)
  }

  const returned = listener(...args, next)
  const [first, ...others] = unstarted
  const untouched = !exec?.swappedSignal && payloadText() === original
  if (first && returned === first && !first.started && !others.length && untouched) return {}
  // Whoever holds one of these gets its failure. Nobody may, and then it must not end the process.
  for (const rest of unstarted) rest.catch(() => {})
  unstarted = undefined

  const value = await returned
  // Carrying on keeps the daemon's own copy, in which no number has been rounded.
  if (told !== undefined && JSON.stringify(value) === told) return {}
  if (value === undefined) return shape.wraps === 'must' ? { value: null } : {}
  return { value: shape.encode ? shape.encode(value) : value }
}
