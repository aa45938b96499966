// `ctx.commands`: dsh's slash commands, each offered to the daemon as the service `command/NAME`.

import { randomUUID } from 'node:crypto'
import { Service } from '@deepseek-ai/cordis'
import { offer } from '../context/services.js'
import { fault } from '../link/faults.js'
import { mirrored } from '../lifecycle/owners.js'
import { agentOf, catchPrompt } from './agents.js'

/** @typedef {import('../../plugd.js').CommandDefinition} Definition */

const NAME = /^[a-z][a-z0-9_-]*$/

export class Commands extends Service {
  /** @type {Map<string, Definition>} */
  definitions = new Map()

  /** @param {Definition} definition */
  register(definition) {
    const { name, description, input, recordInput, handler } = definition
    if (typeof name !== 'string' || !NAME.test(name)) throw new TypeError(`the name of the command "${name}" does not fit ${NAME}`)
    if (typeof description !== 'string' || !description.trim()) throw new TypeError(`the command "${name}" needs a description`)
    if (typeof handler !== 'function') throw new TypeError(`the command "${name}" needs a handler`)
    const { definitions } = this
    if (definitions.has(name)) throw new Error(`command "${name}" is already registered`)
    const register = () => {
      definitions.set(name, definition)
      return () => definitions.delete(name)
    }
    return mirrored(this.ctx, register, (generation) =>
      offer(generation, `command/${name}`, (request) => ({
        describe: () => ({ description, hint: input?.hint, secret: recordInput === false }),
        run: () => run(definition, request),
      })),
    )
  }

  list() {
    const listed = [...this.definitions.values()].map(({ name, description, input }) => ({ name, description, ...(input && { input }) }))
    return listed.sort((one, other) => (one.name < other.name ? -1 : 1))
  }

  /**
   * @param {unknown} _agent
   * @param {string} name
   */
  find(_agent, name) {
    return this.definitions.get(name)
  }
}

/**
 * @param {Definition} definition
 * @param {import('../link/request.js').Request} request
 */
async function run(definition, request) {
  const { input } = request.params.params
  const agent = agentOf(request.context)
  const caught = catchPrompt(request, agent)
  // dsh leaves in the space after the name.
  const rawInput = input && ` ${input}`
  const result = await definition.handler({ commandId: randomUUID(), agent, rawInput, attachments: [], signal: request.signal })
  if (result?.kind === 'error') throw fault('COMMAND_FAILED', result.text)
  if (result?.kind !== 'success') throw new TypeError(`the command "${definition.name}" must return a kind of "success" or "error"`)
  return { text: result.text, prompt: caught.prompt }
}
