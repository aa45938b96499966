// `ctx.llm`: dsh's registry of model adapters. Those registered here are offered to the daemon as `llm/PROVIDER`, and
// those of other rows are reached through it.

import { LlmError, LlmRuntime } from '@deepseek-ai/dsh-llm'
import { callRemote, lookUp, offer } from '../context/services.js'
import { generationOf } from '../lifecycle/owners.js'
import { messageOf } from '../link/faults.js'
import { storedSession } from './agents.js'
import { decodeMessage, encodeMessage, textOf } from './messages.js'

/** @typedef {import('@deepseek-ai/cordis').Context} Context */
/** @typedef {import('@deepseek-ai/dsh-llm').GenerateOptions} Options */
/** @typedef {import('@deepseek-ai/dsh-llm').StreamChunk} Chunk */

const FAMILY = 'llm/'

export class Llm extends LlmRuntime {
  /** @type {LlmRuntime['registerAdapter']} */
  registerAdapter(providers, adapter) {
    const { ctx } = this
    const generation = generationOf(ctx)
    /** @type {Map<string, () => unknown>} */
    const offered = new Map()
    const mirror = (/** @type {string[]} */ wanted) => {
      for (const provider of wanted.filter((provider) => !offered.has(provider))) {
        try {
          offered.set(provider, offer(generation, FAMILY + provider, (request) => methods(this, provider, request)))
        } catch (cause) {
          if (/** @type {any} */ (cause).code !== 'INVALID_REGISTRATION') throw cause
          throw new LlmError(messageOf(cause), 'DUPLICATE_ADAPTER', { cause })
        }
      }
      for (const [provider, withdraw] of offered) if (!wanted.includes(provider) && offered.delete(provider)) withdraw()
    }
    const local = super.registerAdapter(providers, adapter)
    const withdraw = ctx.effect(() => () => mirror([]))
    const dispose = () => void (withdraw(), local())
    try {
      mirror(providers)
    } catch (error) {
      dispose()
      throw error
    }
    const replace = (/** @type {string[]} */ next) => {
      const before = [...offered.keys()]
      local.replace(next)
      try {
        mirror(next)
      } catch (error) {
        local.replace(before)
        mirror(before)
        throw error
      }
    }
    return Object.assign(dispose, { replace })
  }

  listProviders() {
    const own = super.listProviders()
    const others = lookUp(this.ctx, `${FAMILY}*`).map((name) => name.slice(FAMILY.length))
    return [...own, ...others.filter((id) => !own.some((it) => it.id === id)).map((id) => ({ id, name: id }))]
  }

  /** @param {string} provider */
  isElsewhere(provider) {
    return !super.listProviders().some(({ id }) => id === provider) && lookUp(this.ctx, FAMILY + provider).length > 0
  }

  /** @type {LlmRuntime['listModels']} */
  async listModels(provider) {
    if (!this.isElsewhere(provider)) return super.listModels(provider)
    const names = await callRemote(this.ctx, FAMILY + provider, 'models', [])
    return names.map((/** @type {string} */ id) => ({ provider, id, name: id }))
  }

  /** @type {LlmRuntime['resolveModelInfo']} */
  async resolveModelInfo(provider, model, signal) {
    if (!this.isElsewhere(provider)) return super.resolveModelInfo(provider, model, signal)
    const { contextWindow } = await callRemote(this.ctx, FAMILY + provider, 'describe', [{ model }], signal)
    return { provider, id: model, name: model, ...(contextWindow && { context: { contextWindow } }) }
  }

  /** @param {Options} options */
  stream(options) {
    return this.isElsewhere(options.provider) ? streamElsewhere(this.ctx, options) : super.stream(options)
  }
}

/**
 * @param {Llm} llm
 * @param {string} provider
 * @param {import('../link/request.js').Request} request
 */
const methods = (llm, provider, request) => ({
  models: async () => (await llm.listModels(provider)).map(({ id }) => id),

  /** @param {{model?: string}} asked */
  async describe({ model } = {}) {
    model ??= (await llm.listModels(provider))[0]?.id
    if (model === undefined) return {}
    return { model, contextWindow: (await llm.resolveModelInfo(provider, model, request.signal)).context?.contextWindow }
  },

  /** @param {any} asked */
  async *stream(asked) {
    const messages = asked.messages.map((/** @type {unknown} */ message) => decodeMessage(message, { provider, model: asked.model }))
    yield* llm.stream({ ...asked, provider, messages, sessionId: storedSession(request.context), signal: request.signal })
    return {}
  },
})

/**
 * @param {Context} ctx
 * @param {Options} options
 * @returns {AsyncIterable<Chunk>}
 */
async function* streamElsewhere(ctx, { provider, signal, system, messages, ...rest }) {
  const instructions = messages.filter(({ role }) => role === 'system').map(({ content }) => textOf(content))
  const request = {
    ...rest,
    system: [system, ...instructions].filter(Boolean).join('\n\n'),
    messages: messages.filter(({ role }) => role !== 'system').map(encodeMessage),
  }
  let finished = false
  try {
    for await (const chunk of /** @type {AsyncIterable<Chunk>} */ (callRemote(ctx, FAMILY + provider, 'stream', [request], signal))) {
      finished = chunk.type === 'finish'
      yield chunk
    }
  } catch (error) {
    const failure = { code: /** @type {any} */ (error).code ?? 'UNKNOWN', message: messageOf(error) }
    if (!finished) yield { type: 'finish', reason: { kind: failure.code === 'ABORTED' ? 'aborted' : 'error', failure } }
  }
}
