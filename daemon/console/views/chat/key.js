// Entering, replacing and removing a provider's API key. A stored key never comes back to the page.

import { request } from '../../lib/api.js'
import { fill, h } from '../../lib/dom.js'
import { frame } from '../../ui/form/frame.js'
import { button } from '../../ui/parts.js'
import { formFor, saver } from '../../ui/saving.js'

/** @typedef {{ provider: string, hasKey: boolean, baseUrl: string | null, keyFrom: string | null, baseUrlFrom: string | null }} KeyStatus */

/**
 * @param {string | undefined} provider the one to show first
 * @param {() => unknown} onSaved
 * @returns {HTMLElement}
 */
export function keyForm(provider, onSaved) {
  const [picker, details, saving] = [h('select'), h('div'), saver()]
  const element = h('div', { class: 'stack key-form' }, labelled('Provider', picker).element, details, saving.element)
  /** @type {KeyStatus[]} */
  let all = []

  const draw = () => fill(details, fieldsOf(all[picker.selectedIndex], saving, () => load(picker.value).then(onSaved)))
  /**
   * @param {string | undefined} chosen
   * @returns {Promise<unknown>}
   */
  async function load(chosen) {
    all = await request('keys')
    if (all.length === 0) return fill(element, h('p', { class: 'notice quiet' }, 'No row has “credentials”, so none takes a stored key.'))
    fill(picker, all.map(({ provider }) => h('option', { selected: provider === chosen }, provider)))
    const hadFocus = details.contains(document.activeElement)
    if (hadFocus) picker.focus()
    return draw()
  }
  picker.addEventListener('change', () => [saving.clear(), draw()])
  load(provider)
  return element
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [description]
 */
function labelled(label, control, description) {
  return frame({ label, shape: { description }, required: false }, control)
}

/**
 * @param {KeyStatus} status
 * @param {ReturnType<typeof saver>} saving
 * @param {() => unknown} onSaved
 */
function fieldsOf({ provider, hasKey, baseUrl, keyFrom, baseUrlFrom }, saving, onSaved) {
  const forget = () => saving.save('save_key', () => ({ provider }), onSaved)
  const remove = (hasKey || baseUrl !== null) && button(hasKey ? 'Remove the key' : 'Remove the address', forget, { kind: 'danger' })
  if (keyFrom) {
    const text = `${keyFrom} is set where plugd runs, and it wins. To enter a key here, start plugd without it.`
    return h('div', { class: 'stack' }, h('p', { class: 'notice quiet' }, text), remove && h('div', { class: 'controls' }, remove))
  }

  const key = h('input', { type: 'password', autocomplete: 'new-password', placeholder: hasKey && 'A key is stored' })
  const url = h('input', { type: 'url', value: !baseUrlFrom && baseUrl, placeholder: 'Optional', disabled: baseUrlFrom !== null })
  const keyField = labelled('API key', key, 'It is kept in plugd’s home, where only you can read it.')
  const local = 'For a local server, such as http://127.0.0.1:8080/v1, which may need no key.'
  const urlField = labelled('Base URL', url, baseUrlFrom ? `It comes from ${baseUrlFrom}, which wins.` : local)
  const params = () => {
    if (!key.value.trim() && hasKey) keyField.fail('must be typed again, since a stored key goes to no other address')
    if (!key.value.trim() && !url.value) keyField.fail('is required, unless you give a base URL')
    return { provider, key: key.value, baseUrl: url.value }
  }
  const save = button('Save', () => saving.save('save_key', params, onSaved), { kind: 'primary' })
  return formFor(save, keyField.element, urlField.element, h('div', { class: 'controls' }, save, remove))
}
