// Completing the name of a slash command.

import { callService } from '../../../lib/api.js'
import { assign, fill, h } from '../../../lib/dom.js'
import { watchServices } from '../../../lib/services.js'
import { coalesced } from '../following.js'

/** @typedef {{ name: string, description: string, hint?: string }} Command */

/**
 * @param {HTMLTextAreaElement} input
 * @param {AbortSignal} signal
 */
export function completion(input, signal) {
  const element = h('ul', { id: 'commands', class: 'chat-commands', role: 'listbox', 'aria-label': 'Commands', hidden: true })
  /** @type {Command[]} */
  let known = []
  /** @type {Command[]} */
  let matches = []
  let active = 0

  /** @param {Command} command */
  const choose = ({ name }) => {
    input.value = `/${name} `
    input.dispatchEvent(new Event('input'))
  }
  /**
   * @param {Command} command
   * @param {number} index
   */
  const option = (command, index) => {
    // Unlike a click, this leaves the focus in the input.
    const onmousedown = (/** @type {Event} */ event) => (event.preventDefault(), choose(command))
    const attributes = { id: `command-${index}`, role: 'option', 'aria-selected': String(index === active), onmousedown }
    const usage = h('span', { class: 'mono' }, `/${command.name} ${command.hint ?? ''}`)
    return h('li', attributes, usage, h('span', { class: 'muted clip' }, command.description))
  }
  /**
   * @param {Command[]} commands
   * @param {number} [index]
   */
  const show = (commands, index = 0) => {
    matches = commands
    active = index
    fill(element, matches.map(option)).hidden = matches.length === 0
    assign(input, { 'aria-activedescendant': !element.hidden && `command-${active}` })
    element.children[active]?.scrollIntoView({ block: 'nearest' })
  }
  const match = () => show(input.value.startsWith('/') ? known.filter(({ name }) => `/${name}`.startsWith(input.value)) : [])
  const load = coalesced(async () => {
    known = await callService('commands', 'list', {}, { signal })
    match()
  })
  watchServices(signal, (names) => names.includes('commands') && load())
  assign(input, { 'aria-autocomplete': 'list', 'aria-controls': element.id, oninput: match, onblur: () => show([]) })

  /**
   * Acts on a key, and says whether it did.
   * @param {string} key
   */
  const takes = (key) => {
    const command = matches[active]
    if (!command) return false
    if (key === 'ArrowDown' || key === 'ArrowUp') show(matches, (active + (key === 'ArrowUp' ? matches.length - 1 : 1)) % matches.length)
    else if (key === 'Tab' || (key === 'Enter' && input.value !== `/${command.name}`)) choose(command)
    else if (key === 'Escape') show([])
    else return false
    return true
  }
  return { element, takes }
}
