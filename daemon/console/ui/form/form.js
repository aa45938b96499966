// A form made from a JSON Schema. It catches slips; the daemon has the last word on what is valid.

import { fill, h } from '../../lib/dom.js'
import { button } from '../parts.js'
import { focusWithin } from './frame.js'
import { listField, objectField } from './groups.js'
import { choiceField, jsonField, numberField, textField } from './scalars.js'
import { shapeOf, typeOf } from './schema.js'

/** @import { Field, Slot } from './frame.js' */
/** @typedef {(slot: Slot, usual: (slot: Slot) => Field) => Field | undefined} Special */

/** Past these, what is left is a JSON field. */
const MAX_DEPTH = 8
const MAX_FIELDS = 1000

/**
 * @param {unknown} schema
 * @param {unknown} [initial]
 * @param {{ label?: string, special?: Special }} [options] `special` may draw a field in its own way
 * @returns {{ element: HTMLElement, read: () => unknown }} `read` throws after marking the bad field
 */
export function schemaForm(schema, initial, { label = 'arguments', special } = {}) {
  /** @param {unknown} value */
  const asFields = (value) => {
    let count = 0
    /** @type {(depth: number) => Slot['draw']} */
    const drawAt = (depth) => (part, place) => {
      const slot = { ...place, shape: shapeOf(part, schema), draw: drawAt(depth + 1) }
      const usual = depth > MAX_DEPTH || ++count > MAX_FIELDS ? jsonField : fieldFor
      return special?.(slot, usual) ?? usual(slot)
    }
    return drawAt(0)(schema ?? { type: 'object' }, { label, value, required: true, bare: true })
  }
  /** @param {unknown} value */
  const asJson = (value) => jsonField({ label: `${label} as JSON`, shape: {}, value, required: true, bare: true, draw: () => field })

  let [isJson, field] = [false, asFields(initial ?? {})]
  const body = h('div', { class: 'form-body' }, field.element)
  const toggle = button('Edit as JSON', () => {
    const value = field.read(false)
    isJson = !isJson
    field = isJson ? asJson(value) : asFields(value)
    toggle.textContent = isJson ? 'Edit as a form' : 'Edit as JSON'
    focusWithin(fill(body, field.element))
  }, { kind: 'plain' })
  return { element: h('div', { class: 'schema-form' }, body, toggle), read: () => field.read(true) }
}

/**
 * A value that does not fit its schema is shown as JSON, so that it is not lost.
 * @param {Slot} slot
 * @returns {Field}
 */
function fieldFor(slot) {
  const { shape, value } = slot
  const isBlank = value === undefined || (value === null && shape.nullable)
  const choices = Array.isArray(shape.enum) ? shape.enum : shape.type === 'boolean' && [true, false]
  if (choices) {
    const isChoice = choices.some((choice) => JSON.stringify(choice) === JSON.stringify(value))
    return isBlank || isChoice ? choiceField(slot, choices) : jsonField(slot)
  }
  const type = shape.type === 'integer' ? 'number' : shape.type
  if (!isBlank && typeOf(value) !== type) return jsonField(slot)
  if (type === 'string') return textField(slot)
  if (type === 'number') return numberField(slot)
  if (type === 'array' && !shape.prefixItems && !Array.isArray(shape.items)) return listField(slot)
  return type === 'object' ? objectField(slot) : jsonField(slot)
}
