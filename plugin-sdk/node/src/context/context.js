// The Cordis context that one apply of a plugin runs in.

import { format } from 'node:util'
import { Context, Logger, Service } from '@deepseek-ai/cordis'
import { reachAgentsThrough } from '../agent/agents.js'
import { Commands } from '../agent/commands.js'
import { Llm } from '../agent/llm.js'
import { bridgeEvents } from '../events/events.js'
import { Jobs } from './jobs.js'
import { currentRequest } from '../link/request.js'
import { generationOf, owners } from '../lifecycle/owners.js'
import { watchFibers } from '../lifecycle/parts.js'
import { Prompt } from './prompt.js'
import { bridgeServices, lookUp } from './services.js'
import { Tools } from '../tools/tools.js'

const EVERY_LEVEL = 3

class Approval extends Service {
  /** @param {import('../../plugd.js').ApprovalQuestion} question */
  async request({ toolName: tool, reason, signal, arguments: args = currentRequest()?.params.arguments }) {
    if (signal?.aborted) return 'cancelled'
    return generationOf(this.ctx).call('approval/request', { tool, reason, arguments: args }, { signal })
  }
}

class Plugd extends Service {
  get call() {
    return currentRequest()
  }

  /** @param {string} pattern */
  services(pattern) {
    return lookUp(this.ctx, pattern)
  }
}

/**
 * @param {import('../lifecycle/generation.js').Generation} generation
 * @param {string} workspace
 */
export function createContext(generation, workspace) {
  const root = new Context()
  owners.set(root.fiber, generation)
  /** @type {import('@deepseek-ai/cordis').Exporter} */
  const exporter = {
    levels: { default: EVERY_LEVEL },
    export: (entry) => generation.link.notify('log', { level: entry.type, message: Logger.format(exporter, entry) }),
  }
  root.logger.exporter(exporter)
  // The root's services need no `inject`, and are not offered to the daemon, since the bridges come after them.
  new Prompt(root, { includeHarnessIdentity: false })
  new Tools(root)
  new Jobs(root)
  new Approval(root, 'approval')
  new Commands(root, 'commands')
  new Llm(root)
  new Plugd(root, 'plugd')
  root.provide('workspace', { root: () => currentRequest()?.context?.cwd ?? workspace })
  // `ctx.log` gives way to a service of that name.
  root.on('internal/get', (ctx, name, _error, next) =>
    name === 'log' && !ctx.fiber.store?.log ? (/** @type {unknown[]} */ ...args) => ctx.logger.info('%s', format(...args)) : next(),
  )
  reachAgentsThrough(root)
  watchFibers(root)
  bridgeServices(root)
  bridgeEvents(root)
  return root
}
