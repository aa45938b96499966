// What surrounds a field: its label, its description, and word of what is wrong with it.

import { assign, h } from '../../lib/dom.js'

/** @import { Child } from '../../lib/dom.js' */
/** @import { Shape } from './schema.js' */

/**
 * `read` gives `undefined` for a field that is left out. Unless it is `strict`, it passes what the schema would refuse.
 * @typedef {{ element: HTMLElement, read: (strict: boolean) => unknown }} Field
 */

/**
 * A place in a form.
 * @typedef {object} Slot
 * @property {string} label
 * @property {Shape} shape
 * @property {unknown} value what it holds at first
 * @property {boolean} required
 * @property {boolean} [bare] its label is only for assistive technology
 * @property {(schema: unknown, slot: Omit<Slot, 'shape' | 'draw'>) => Field} draw makes a field within it
 */

let lastId = 0

/**
 * @param {Pick<Slot, 'label' | 'shape' | 'required' | 'bare'>} slot
 * @param {HTMLElement} control a `fieldset` goes around the rest
 * @param {Child} [beside]
 * @returns {{ element: HTMLElement, fail: (problem: string) => never }}
 */
export function frame({ label, shape, required, bare }, control, beside) {
  const [id, isGroup] = [`field-${++lastId}`, control instanceof HTMLFieldSetElement]
  const mark = required && h('span', { class: 'required', 'aria-hidden': 'true' }, 'required')
  const name = !bare && (isGroup ? h('legend', {}, label, mark) : h('label', { for: id }, label, mark))
  const problem = h('span', { class: 'problem' })
  const description = !bare && typeof shape.description === 'string' && h('span', {}, withCode(shape.description))
  const notes = h('div', { id: `${id}-notes`, class: 'field-notes' }, problem, description)
  assign(control, { id, 'aria-label': label, 'aria-describedby': notes.id, 'aria-required': required && !isGroup && 'true' })

  if (isGroup) control.prepend(...(name ? [name] : []), notes)
  const element = isGroup ? control : h('div', { class: 'field' }, name, h('div', { class: 'field-line' }, control, beside), notes)
  element.addEventListener('input', () => ([problem.textContent, control.ariaInvalid] = ['', null]))
  return {
    element,
    fail(text) {
      problem.textContent = `${label} ${text}.`
      assign(control, { 'aria-invalid': 'true', tabindex: isGroup && -1 }).focus()
      throw new Error(problem.textContent)
    },
  }
}

/** @param {string} text */
function withCode(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h('code', {}, part) : part))
}

/**
 * A field that another can take the place of.
 * @param {(replace: (next: Field) => void) => Field} first
 * @returns {Field}
 */
export function replaceable(first) {
  let field = first((next) => {
    element.replaceChildren((field = next).element)
    focusWithin(element)
  })
  const element = h('div', { class: 'replaceable' }, field.element)
  return { element, read: (strict) => field.read(strict) }
}

/** @param {Element} element */
export function focusWithin(element) {
  const control = element.querySelector('input, textarea, select') ?? element.querySelector('button')
  if (control instanceof HTMLElement) control.focus()
}
