// Saving by `save_config` or `save_key`, and showing what came of it.

import { request } from '../lib/api.js'
import { fill, h } from '../lib/dom.js'
import { button } from './parts.js'

/** @import { Child } from '../lib/dom.js' */
/** @typedef {{ inactive: { id: string, state: string, error: string | null }[] }} Report */

export function saver() {
  const element = h('div', { class: 'stack saving', role: 'status', hidden: true })
  /** @param {Child[]} children */
  const show = (...children) => {
    fill(element, ...children).hidden = children.length === 0
    // A field that is at fault has the focus, and stays in sight instead.
    if (!document.activeElement?.ariaInvalid) element.scrollIntoView({ block: 'nearest' })
  }
  /** @type {(tone: string, text: string) => HTMLElement} */
  const notice = (tone, text) => h('p', { class: `notice ${tone}` }, text)

  /**
   * @param {'save_config' | 'save_key'} method
   * @param {() => object} params throws if the form is not valid, which the form itself shows
   * @param {() => unknown} onSaved
   * @param {string[]} [accept]
   */
  async function save(method, params, onSaved, accept) {
    show()
    /** @type {{ saved: Report } | { waiting: string[] }} */
    let outcome
    try {
      outcome = await request(method, { ...params(), accept })
    } catch (error) {
      const { code, message } = /** @type {Error & { code?: string }} */ (error)
      // A save goes on without its connection.
      return show(notice('bad', code ? `${message} This may not have been saved.` : `Not saved: ${message}`))
    }
    if ('waiting' in outcome) {
      const { waiting } = outcome
      const text = `Not saved yet. The files hold other changes, which would take effect too:\n${waiting.join('\n')}`
      const anyway = button('Save, and apply those too', () => save(method, params, onSaved, waiting))
      return show(notice('warn', text), h('div', { class: 'controls' }, anyway))
    }
    const down = outcome.saved.inactive.map(({ id, state, error }) => `\n${id} is not active: ${error ?? `it is ${state}`}`)
    await onSaved()
    show(down.length > 0 ? notice('warn', `Saved.${down.join('')}`) : notice('good', 'Saved.'))
  }
  return { element, save, clear: () => show() }
}

/**
 * A form in which Enter presses `action`.
 * @param {HTMLButtonElement} action
 * @param {Child[]} children
 */
export function formFor(action, ...children) {
  action.type = 'submit'
  // The button's own click does the work.
  action.addEventListener('click', (event) => event.preventDefault())
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault()
    // It may stand within another form.
    event.stopPropagation()
    action.click()
  }
  return h('form', { class: 'stack', novalidate: true, onsubmit }, ...children)
}
