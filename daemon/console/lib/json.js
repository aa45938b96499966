// JSON in which no number is rounded, since a person approves arguments by what they see.

/** @type {JSON & { rawJSON(text: string): unknown }} */
const json = /** @type {any} */ (JSON)
const MANY_DIGITS = /\d[\d.]{15}|\d[eE][+-]?\d{3}/

/**
 * A number that a double cannot hold becomes an object that `JSON.stringify` writes as it was.
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  return MANY_DIGITS.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text)
}

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{ source: string }} [context]
 */
function keepDigits(_key, value, context) {
  if (typeof value !== 'number' || !context) return value
  return MANY_DIGITS.test(context.source) && String(value) !== context.source ? json.rawJSON(context.source) : value
}

/** @param {unknown} value */
export function pretty(value) {
  return JSON.stringify(value, null, 2)
}
