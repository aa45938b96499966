// Fields with one control. One that is left alone gives back exactly what it was given.

import { assign, h } from '../../lib/dom.js'
import { parse, pretty } from '../../lib/json.js'
import { frame } from './frame.js'
import { typeOf } from './schema.js'

/** @import { Field, Slot } from './frame.js' */

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i
const LONG_TEXT = 80
const SOUNDS_LONG = /content|text|body|prompt|code|^script|command|_string$/i
const SOUNDS_SECRET = /api.?key|token$|secret|password|authorization/i

/**
 * @param {Slot} slot
 * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} control
 * @param {string} shown
 * @param {(text: string, fail: (problem: string) => never, strict: boolean) => unknown} convert
 * @returns {Field}
 */
function scalar(slot, control, shown, convert) {
  const { shape, value, required } = slot
  const { element, fail } = frame(slot, control)
  control.value = shown
  const untouched = control.value
  /** @param {boolean} strict */
  const read = (strict) => {
    if (control.value === untouched && value !== undefined) return value
    if (control.value !== '') return convert(control.value, fail, strict)
    if (!required) return undefined
    if (shape.default !== undefined) return shape.default
    if (shape.nullable) return null
    return strict ? fail('is required') : undefined
  }
  return { element, read }
}

/** @param {unknown} value */
function words(value) {
  return value == null ? '' : typeof value === 'string' ? value : JSON.stringify(value)
}

/** @param {KeyboardEvent} event */
function submitOnEnter(event) {
  if (event.key !== 'Enter' || event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing) return
  event.preventDefault()
  if (event.target instanceof HTMLTextAreaElement) event.target.form?.requestSubmit()
}

/** @param {Slot} slot */
export function textField(slot) {
  const { shape, label } = slot
  const text = words(slot.value)
  const isSecret = shape.writeOnly || shape.format === 'password' || SOUNDS_SECRET.test(label)
  const isLong = text.length > LONG_TEXT || text.includes('\n') || SOUNDS_LONG.test(label)
  // Even a short one is a text area, which grows, since an input drops the line breaks of what is pasted.
  const control = isSecret ? h('input', { type: 'password' }) : h('textarea', { rows: 1, class: !isLong && 'short' })
  if (!isSecret && !isLong) assign(control, { onkeydown: submitOnEnter })
  assign(control, { placeholder: words(shape.default), spellcheck: 'false', autocomplete: isSecret ? 'new-password' : 'off' })
  return scalar(slot, control, text, (typed, fail, strict) => {
    const { length } = [...typed]
    if (strict && length < (shape.minLength ?? 0)) fail(`needs at least ${shape.minLength} characters`)
    if (strict && length > (shape.maxLength ?? Infinity)) fail(`may have at most ${shape.maxLength} characters`)
    return typed
  })
}

/** @param {Slot} slot */
export function numberField(slot) {
  const { type, minimum, maximum, exclusiveMinimum, exclusiveMaximum } = slot.shape
  /** @type {[unknown, string, (number: number, bound: number) => boolean][]} */
  const all = [
    [minimum, 'at least', (number, bound) => number >= bound],
    [exclusiveMinimum, 'more than', (number, bound) => number > bound],
    [maximum, 'at most', (number, bound) => number <= bound],
    [exclusiveMaximum, 'less than', (number, bound) => number < bound],
  ]
  const bounds = all.filter(([bound]) => typeOf(bound) === 'number')
  const range = bounds.map(([bound, relation]) => `${relation} ${words(bound)}`).join(', ')
  const control = h('input', { type: 'text', class: 'number', autocomplete: 'off', placeholder: words(slot.shape.default) || range })
  return scalar(slot, control, words(slot.value), (typed, fail, strict) => {
    const number = Number(typed)
    if (!NUMBER.test(typed.trim()) || !Number.isFinite(number)) fail('must be a number')
    if (strict && type === 'integer' && !Number.isInteger(number)) fail('must be a whole number')
    if (strict && !bounds.every(([bound, , holds]) => holds(number, Number(words(bound))))) fail(`must be ${range}`)
    return parse(typed)
  })
}

/**
 * @param {Slot} slot
 * @param {unknown[]} choices
 */
export function choiceField(slot, choices) {
  const { shape, value, required } = slot
  const unset = shape.default != null ? `Default (${words(shape.default)})` : required ? 'Choose…' : 'Not set'
  const options = choices.map((choice, index) => h('option', { value: `#${index}` }, words(choice) || JSON.stringify(choice)))
  const chosen = choices.findIndex((choice) => JSON.stringify(choice) === JSON.stringify(value))
  const control = h('select', {}, h('option', { value: '' }, unset), options)
  return scalar(slot, control, chosen < 0 ? '' : `#${chosen}`, (index) => choices[Number(index.slice(1))])
}

/** @param {Slot} slot */
export function jsonField(slot) {
  const placeholder = slot.shape.default == null ? 'JSON' : JSON.stringify(slot.shape.default)
  const control = h('textarea', { class: 'mono', spellcheck: 'false', placeholder })
  return scalar(slot, control, pretty(slot.value) ?? '', (typed, fail) => {
    try {
      return parse(typed)
    } catch (error) {
      return fail(`is not JSON: ${/** @type {Error} */ (error).message}`)
    }
  })
}
