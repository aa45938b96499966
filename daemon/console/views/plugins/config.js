// A row's config, as a form that saves to the profile's patch file.

import { request, whenConnected } from '../../lib/api.js'
import { fill, h } from '../../lib/dom.js'
import { schemaForm } from '../../ui/form/form.js'
import { frame, replaceable } from '../../ui/form/frame.js'
import { isObject } from '../../ui/form/schema.js'
import { button } from '../../ui/parts.js'
import { formFor, saver } from '../../ui/saving.js'

/** @import { Special } from '../../ui/form/form.js' */
/** @typedef {{ schema: { 'x-form'?: object } | null, config: unknown, version: string, file: string | null, obstacle: string | null }} RowConfig */

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function configForm(id, signal) {
  const [body, saving] = [h('div', { class: 'stack' }), saver()]
  /** @type {RowConfig | undefined} */
  let shown

  /** @param {boolean} keepsEdits unless the config has changed. A new daemon gives the same one another version. */
  async function load(keepsEdits) {
    /** @type {RowConfig} */
    const next = await request('config', { id }).catch((error) => ({ config: null, obstacle: error.message }))
    const isSame = shown && JSON.stringify(shown.config) === JSON.stringify(next.config)
    if (keepsEdits && shown?.config) return void (isSame && (shown.version = next.version))
    const hadFocus = body.contains(document.activeElement)
    draw((shown = next))
    if (hadFocus) body.querySelector(/** @type {'button'} */ ('button.primary'))?.focus()
  }

  /** @param {RowConfig} row */
  function draw(row) {
    const again = button(row.obstacle ? 'Read again' : 'Reset', () => load(false).then(saving.clear))
    const obstacle = row.obstacle && h('p', { class: 'notice quiet' }, row.obstacle)
    if (row.config === null) return fill(body, obstacle, h('div', { class: 'controls' }, again))

    const form = schemaForm(row.schema?.['x-form'] ?? row.schema, row.config, { label: 'config', special: standIn })
    const params = () => ({ id, config: form.read(), version: row.version })
    const save = button('Save', () => saving.save('save_config', params, () => load(false)), { kind: 'primary' })
    save.disabled = Boolean(obstacle)
    const where = !obstacle && h('p', { class: 'field-notes' }, `Saving restarts the plugin, and writes to ${row.file}`)
    return fill(body, obstacle, formFor(save, form.element, h('div', { class: 'controls' }, save, again), where))
  }

  whenConnected(signal, () => load(true))
  return h('div', { class: 'stack config-form' }, body, saving.element)
}

/**
 * Draws what stands in for a secret, a variable or an expression. Sent back as it is, it keeps what the file has.
 * @type {Special}
 */
function standIn(slot, usual) {
  const { value } = slot
  if (!isObject(value) || typeof value.$written !== 'string') return undefined
  const isVariable = value.$written === 'variable'
  const text = value.$written === 'secret' ? '•••••••• (hidden)' : `${isVariable ? '' : '!!js '}${value.text}`
  return replaceable((replace) => {
    const control = h('textarea', { rows: 1, class: 'short mono', readonly: !isVariable, spellcheck: 'false' }, text)
    const untouched = control.value
    const other = button('Replace', () => replace(usual({ ...slot, value: undefined })))
    other.ariaLabel = `Replace ${slot.label}`
    const read = () => (control.value === untouched ? value : { ...value, text: control.value })
    return { element: frame(slot, control, other).element, read }
  })
}
