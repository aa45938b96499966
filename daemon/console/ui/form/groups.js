// Fields that hold others: lists, and objects with their own properties and those that a person names.

import { h } from '../../lib/dom.js'
import { button } from '../parts.js'
import { focusWithin, frame, replaceable } from './frame.js'
import { isObject, listed } from './schema.js'

/** @import { Field, Slot } from './frame.js' */

/**
 * Lines that a person adds and removes.
 * @template {Field} Line
 * @param {string} label
 * @param {Line[]} first
 * @param {(number: number) => Line} create
 */
function lines(label, first, create) {
  /** @type {Set<Line>} */
  const all = new Set()
  const list = h('div', { class: 'field-list' })
  let made = 0
  /** @param {Line} line */
  const add = (line) => {
    const remove = () => {
      all.delete(line)
      row.remove()
      more.focus()
    }
    const options = /** @type {const} */ ({ icon: 'close', kind: 'plain', iconOnly: true })
    const row = h('div', { class: 'field-item' }, line.element, button(`Remove ${label} ${++made}`, remove, options))
    all.add(line)
    return list.appendChild(row)
  }
  const more = button(`Add to ${label}`, () => focusWithin(add(create(made + 1))), { icon: 'plus', kind: 'plain' })
  first.forEach(add)
  return { all, elements: [list, more] }
}

/**
 * @param {Slot} slot
 * @returns {Field}
 */
export function listField(slot) {
  const { label, shape, required, draw } = slot
  const given = Array.isArray(slot.value) ? slot.value : []
  /** @type {(value: unknown, number: number) => Field} */
  const item = (value, number) => draw(shape.items, { label: `${label} ${number}`, value, required: true, bare: true })
  const { all, elements } = lines(label, given.map((value, index) => item(value, index + 1)), (number) => item(undefined, number))
  const usual = listed(/** @type {unknown[]} */ (shape.default)).length > 0 && `Default: ${JSON.stringify(shape.default)}`
  const { element, fail } = frame(slot, h('fieldset', {}, usual && h('p', { class: 'field-notes' }, usual), elements))
  /** @param {boolean} strict */
  const read = (strict) => {
    const items = [...all].map((field) => field.read(strict)).filter((value) => value !== undefined)
    if (items.length + given.length === 0 && (!required || slot.value === null)) return slot.value
    if (strict && items.length < (shape.minItems ?? 0)) fail(`needs at least ${shape.minItems}`)
    if (strict && items.length > (shape.maxItems ?? Infinity)) fail(`may have at most ${shape.maxItems}`)
    return items
  }
  return { element, read }
}

/**
 * One that is optional and absent is only a button, which is also what ends a schema's recursion.
 * @param {Slot} slot
 * @returns {Field}
 */
export function objectField(slot) {
  if (!slot.shape.properties || (slot.required && !slot.shape.nullable)) return members(slot)
  return replaceable((replace) => {
    /** @type {(value: unknown) => Field} */
    const absent = (value) => {
      const add = button(`Set ${slot.label}`, () => replace(present({})), { icon: 'plus', kind: 'plain' })
      return { element: frame(slot, h('fieldset', {}, add)).element, read: () => value }
    }
    const unset = slot.required ? null : undefined
    /** @type {(value: unknown) => Field} */
    const present = (value) => {
      const field = members({ ...slot, value })
      field.element.append(button(`Unset ${slot.label}`, () => replace(absent(unset)), { icon: 'close', kind: 'plain' }))
      return field
    }
    return slot.value == null ? absent(slot.value === null ? null : unset) : present(slot.value)
  })
}

/**
 * @param {Slot} slot
 * @returns {Field}
 */
function members(slot) {
  const { label, shape, draw } = slot
  const given = new Map(Object.entries(isObject(slot.value) ? slot.value : {}))
  const [properties, needed] = [new Map(Object.entries(shape.properties ?? {})), listed(shape.required)]
  const own = [...properties].map(([key, schema]) => {
    return { ...draw(schema, { label: key, value: given.get(key), required: needed.includes(key) }), key: () => key }
  })
  /** @type {(key: string, value: unknown, number: number) => Field & { key: () => string }} */
  const entry = (key, value, number) => {
    const name = h('input', { type: 'text', value: key, placeholder: 'Name', 'aria-label': `Name of ${label} ${number}` })
    const field = draw(shape.additionalProperties, { label: key || `${label} ${number}`, value, required: true, bare: true })
    return { element: h('div', { class: 'field-entry' }, name, field.element), read: field.read, key: () => name.value }
  }
  const unknown = [...given].filter(([key]) => !properties.has(key)).map(([key, value], index) => entry(key, value, index + 1))
  const others = lines(label, unknown, (number) => entry('', undefined, number))
  const isOpen = unknown.length > 0 || (shape.additionalProperties ?? !shape.properties)
  const nothing = own.length === 0 && h('p', { class: 'muted' }, 'There is nothing to fill in.')
  const { element, fail } = frame(slot, h('fieldset', {}, own.map((field) => field.element), isOpen ? others.elements : nothing))

  /** @param {boolean} strict */
  const read = (strict) => {
    const found = new Map()
    for (const field of [...own, ...others.all]) {
      const [key, value] = [field.key(), field.read(strict)]
      if (value === undefined) continue
      if (key === '' && !given.has(key) && !properties.has(key)) fail('has an entry with no name')
      if (found.has(key)) fail(`has ${JSON.stringify(key)} twice`)
      found.set(key, value)
    }
    if (found.size + given.size === 0 && (!slot.required || slot.value === null)) return slot.value
    const inOrder = new Set([...given.keys(), ...found.keys()].filter((key) => found.has(key)))
    return Object.fromEntries([...inOrder].map((key) => [key, found.get(key)]))
  }
  return { element, read }
}
