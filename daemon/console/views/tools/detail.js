// One tool: what it says of itself, and the form that calls it.

import { request } from '../../lib/api.js'
import { fill, h } from '../../lib/dom.js'
import { duration } from '../../lib/format.js'
import { pretty } from '../../lib/json.js'
import { linkTo } from '../../lib/router.js'
import { icon } from '../../ui/icons.js'
import { markdown } from '../../ui/markdown/markdown.js'
import { badge, empty } from '../../ui/parts.js'
import { codeBlock, folded, harmless } from '../../ui/text.js'
import { trial } from './trial.js'

/** @import { Tone } from '../../ui/parts.js' */
/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} description
 * @property {string} row
 * @property {any} parameters
 * @property {unknown} output
 * @property {Record<string, unknown> | null} annotations
 * @property {number} timeoutMs
 */

/** @type {[annotation: string, label: string, tone: Tone][]} */
const HINTS = [
  ['readOnlyHint', 'read-only', 'good'],
  ['destructiveHint', 'destructive', 'warn'],
  ['idempotentHint', 'idempotent', 'quiet'],
  ['openWorldHint', 'open world', 'busy'],
]

/** @param {AbortSignal} signal */
export function toolDetail(signal) {
  const [about, workbench] = [h('div', { class: 'stack' }), h('div')]
  const back = h('a', { class: 'back', href: linkTo('tools') }, icon('back'), 'All tools')
  const element = h('section', { class: 'panel padded stack tool-detail', 'aria-label': 'The chosen tool' }, back, about, workbench)
  let latest = 0
  /** @type {{ name: string, preset?: string, leave: AbortController, form: ReturnType<typeof trial> } | undefined} */
  let current

  /**
   * What was typed, and a call that runs, outlast the tool's restart.
   * @param {string | undefined} name
   * @param {string | undefined} preset
   */
  async function show(name, preset) {
    const turn = ++latest
    if (current && (current.name !== name || current.preset !== preset)) {
      current.leave.abort()
      current = undefined
      fill(workbench)
    }
    if (name === undefined) return void fill(about, empty('tool', 'Choose a tool', 'See what it takes and gives, and call it as an agent would.'))
    /** @type {Tool | null} */
    const tool = await request('tool', { name, preset })
    if (turn !== latest) return
    if (!tool) return void fill(about, empty('search', `There is no tool ${harmless(name)}`, 'Its plugin may be stopped, or it may belong to another preset.'))
    fill(about, describe(tool))
    if (!current) {
      const leave = new AbortController()
      current = { name, preset, leave, form: trial(name, preset, AbortSignal.any([signal, leave.signal])) }
      fill(workbench, current.form.element)
      element.scrollTop = 0
    }
    current.form.use(tool.parameters)
  }

  return { element, show }
}

/** @param {Tool} tool */
function describe({ name, description, row, parameters, output, annotations, timeoutMs }) {
  const hints = HINTS.filter(([key]) => annotations?.[key] === true).map(([, label, tone]) => badge(label, tone))
  const text = markdown()
  text.set(description)
  const schemas = Object.entries({ 'Input schema': parameters, 'Output schema': output, Annotations: annotations })
  return [
    h('div', {},
      h('div', { class: 'controls' }, h('h2', { class: 'mono' }, name), hints),
      h('p', { class: 'muted' }, 'From ', h('a', { href: linkTo('plugins', row) }, harmless(row)), ` · times out after ${duration(timeoutMs * 1000)}`)),
    text.element,
    h('div', { class: 'schemas' }, schemas.map(([title, value]) => value != null && folded(title, () => codeBlock(pretty(value), 'JSON')))),
  ]
}
