// Text and arguments as they really are, for a person who decides by them.

import { h } from '../lib/dom.js'
import { pretty } from '../lib/json.js'
import { folded } from './text.js'

/** What cannot be seen, passes for a space, or reorders its neighbours. */
const UNSEEN = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u
/** Past this many, they are still spelt out, but without an element each. */
const MAX_MARKS = 1000

/** @param {string} character */
export function spell(character) {
  return `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟩`
}

/** @param {string} text */
export function exact(text) {
  const parts = text.split(UNSEEN).map((part, index) => (index % 2 ? spell(part) : part))
  if (parts.length > 2 * MAX_MARKS) return [parts.join('')]
  return parts.map((part, index) => (index % 2 ? h('mark', { class: 'unseen' }, part) : part))
}

/**
 * Each argument under its name and in full. A string is shown as its own text, and not as JSON.
 * @param {unknown} value
 */
export function exactArguments(value) {
  const asJson = () => h('pre', {}, exact(pretty(value)))
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return asJson()
  const members = Object.entries(value).map(([name, member]) => [
    h('dt', {}, exact(name)),
    h('dd', {}, h('pre', {}, exact(member && typeof member === 'string' ? member : pretty(member)))),
  ])
  if (!members.length) return h('p', { class: 'muted' }, 'No arguments.')
  return h('div', { class: 'exact-arguments' }, h('dl', {}, members), folded('As JSON', asJson))
}

/** @param {Record<string, string | null | undefined>} values those that are missing are left out */
export function facts(values) {
  const pairs = Object.entries(values).map(([name, value]) => value && h('div', {}, h('dt', {}, name), h('dd', {}, exact(value))))
  return h('dl', { class: 'exact-facts' }, pairs)
}
