// What a plugin says of itself, before it is applied.

import { Inject } from '@deepseek-ai/cordis'
import { formOf } from './form.js'

const PROTOCOL = 1
/** The services that every process has of its own, so that a plugin which injects them runs without an agent. */
const LOCAL = ['plugd', 'commands', 'llm']

/**
 * The services that the daemon must find for a plugin or a fiber.
 * @param {any} plugin
 */
export const injectedBy = (plugin) => Object.keys(Inject.resolve(plugin.inject)).filter((name) => !LOCAL.includes(name))

/**
 * @param {any[]} plugins
 * @param {boolean} shared Plugins that share a process may provide for each other, so each waits as a part.
 */
export function describe(plugins, shared) {
  const [first] = plugins
  const configs = plugins.map(({ Config }) => (Config?.type === 'object' ? typesOf(Config) : {}))
  return {
    protocol: PROTOCOL,
    name: plugins.map((plugin) => plugin.name ?? '').join(' '),
    inject: shared ? [] : injectedBy(first),
    provides: plugins.flatMap((plugin) => plugin.provide ?? []),
    configSchema: shared ? { properties: { ...configs } } : { ...configs[0], 'x-form': formOf(first.Config) },
    // Any code that is handed `ctx` can register a gate, so only the plugin can promise that none will.
    gates: plugins.every((plugin) => plugin.gates === false) ? false : undefined,
  }
}

/**
 * Where a schemastery schema wants numbers and booleans, so that the daemon reads a variable's text as such. Cordis does
 * the checking.
 * @param {any} schema
 * @returns {object}
 */
function typesOf({ type, dict = {}, inner, meta }) {
  if ((type === 'number' || type === 'boolean') && !meta?.loose) return { type: [type, 'null'] }
  if (type === 'array') return { items: typesOf(inner) }
  if (type !== 'object') return {}
  return { properties: Object.fromEntries(Object.entries(dict).map(([key, schema]) => [key, typesOf(schema)])) }
}
