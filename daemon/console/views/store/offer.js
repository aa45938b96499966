// One entry of a catalogue, which opens to show what would run and to take its inputs.

import { request } from '../../lib/api.js'
import { fill, h } from '../../lib/dom.js'
import { exact } from '../../ui/exact.js'
import { frame } from '../../ui/form/frame.js'
import { badge, button } from '../../ui/parts.js'
import { formFor } from '../../ui/saving.js'

/** @typedef {{ name: string, description: string, required: boolean, secret: boolean, default: string | null, choices: string[] }} Input */
/** @typedef {{ kind: 'package' | 'server', id?: string, inputs?: Input[] }} Plan */
/** @typedef {{ name: string, version: string, description: string, plan: Plan | null, problem: string | null, shown: string[] }} Offer */

const SECRET = 'This is a secret: give the name of a variable that holds it where plugd runs. Only the name is saved.'

/** @param {Offer} offer */
export function offerCard(offer) {
  const { name, version, description, plan, problem } = offer
  const title = h('div', { class: 'controls' }, h('h3', { class: 'mono' }, exact(name)), badge(version))
  const action = plan
    ? h('details', {}, h('summary', {}, 'See what will run'), installForm(offer, plan))
    : h('p', { class: 'notice quiet' }, 'It cannot be run here: ', exact(problem ?? ''))
  return h('article', { class: 'offer panel padded stack', 'aria-label': name }, title, description && h('p', { class: 'muted' }, exact(description)), action)
}

/**
 * @param {Offer} offer
 * @param {Plan} plan
 */
function installForm(offer, plan) {
  const [fields, outcome, id] = [(plan.inputs ?? []).map(field), h('div', { role: 'status' }), h('input', { value: plan.id })]
  const idField = plan.kind === 'server' && frame({ label: 'Row id', shape: { description: 'The names of its tools start with this.' }, required: true }, id)
  async function install() {
    try {
      const values = Object.fromEntries(fields.flatMap(({ read }) => read()))
      fill(outcome, h('p', { class: 'notice busy' }, 'Installing…'))
      /** @type {{ name: string, tools: string[], notes: string[] }} */
      const { name, tools, notes } = await request('install', { offer: { ...offer, plan: { ...plan, id: id.value } }, values })
      fill(outcome, h('p', { class: 'notice good' }, exact([`Added ${name}. Tools: ${tools.join(', ') || 'none'}`, ...notes].join('\n'))))
    } catch (error) {
      fill(outcome, h('p', { class: 'notice bad' }, exact(/** @type {Error} */ (error).message)))
    }
  }
  const go = button('Install', install, { kind: 'primary', icon: 'plus' })
  const controls = h('div', { class: 'controls' }, go, h('span', { class: 'muted' }, 'Install only what you trust.'))
  return formFor(go, h('pre', {}, exact(offer.shown.join('\n'))), fields.map(({ element }) => element), idField && idField.element, controls, outcome)
}

/** @param {Input} input */
function field({ name, description, required, secret, default: usual, choices }) {
  const control =
    choices.length > 0 && !secret
      ? h('select', {}, new Option(usual ?? '', ''), choices.filter((choice) => choice !== usual).map((choice) => new Option(choice, choice)))
      : h('input', { placeholder: secret ? 'The name of a variable' : usual, autocomplete: 'off', spellcheck: 'false' })
  const { element, fail } = frame({ label: name, shape: { description: secret ? `${description} ${SECRET}` : description }, required }, control)
  /** @returns {[string, string][]} */
  function read() {
    if (!control.value) return required ? fail('is required') : []
    if (secret && !/^\w+$/.test(control.value)) fail('must be the name of a variable')
    return [[name, secret ? `\${${control.value}}` : control.value]]
  }
  return { element, read }
}
