// Reading a JSON Schema for what a form needs of it.

/**
 * @typedef {object} Schema
 * @property {string | string[]} [type]
 * @property {string} [$ref]
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {unknown} [const]
 * @property {unknown[]} [enum]
 * @property {Schema[]} [allOf]
 * @property {Schema[]} [anyOf]
 * @property {Schema[]} [oneOf]
 * @property {Record<string, Schema>} [properties]
 * @property {Schema | boolean} [additionalProperties]
 * @property {string[]} [required]
 * @property {Schema} [items]
 * @property {Schema[]} [prefixItems]
 * @property {unknown} [minimum]
 * @property {unknown} [maximum]
 * @property {unknown} [exclusiveMinimum]
 * @property {unknown} [exclusiveMaximum]
 * @property {number} [minLength]
 * @property {number} [maxLength]
 * @property {number} [minItems]
 * @property {number} [maxItems]
 * @property {string} [format]
 * @property {boolean} [writeOnly]
 */

/**
 * A schema with its references followed, and `null` set apart.
 * @typedef {Schema & { nullable?: boolean }} Shape
 */

const MAX_REFERENCES = 8

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>} false for a number that `parse` has kept as text
 */
export function isObject(value) {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype
}

/**
 * @template T
 * @param {T[] | undefined} value whatever a plugin put there
 */
export function listed(value) {
  return Array.isArray(value) ? value : []
}

/**
 * Its JSON type. Every number is a `number`.
 * @param {unknown} value
 */
export function typeOf(value) {
  if (value === null) return 'null'
  if (Array.isArray(value)) return 'array'
  return typeof value === 'object' && !isObject(value) ? 'number' : typeof value
}

/**
 * What cannot be made simple comes out with no `type` and no `enum`.
 * @param {unknown} schema
 * @param {unknown} root
 * @returns {Shape}
 */
export function shapeOf(schema, root, depth = 0) {
  if (!isObject(schema) || depth > MAX_REFERENCES) return {}
  const { $ref, allOf, anyOf, oneOf, ...own } = /** @type {Schema} */ (schema)
  const inner = (/** @type {unknown} */ part) => shapeOf(part, root, depth + 1)
  if (typeof $ref === 'string') return { ...inner(follow($ref, root)), ...plain(own) }
  if (listed(allOf).length === 1 && !own.properties) return { ...inner(listed(allOf)[0]), ...plain(own) }
  const branches = listed(anyOf ?? oneOf)
  if (branches.length === 0 || own.properties) return plain(own)

  const real = branches.filter((branch) => branch?.type !== 'null')
  const nullable = real.length < branches.length
  if (real.length === 1) return { ...inner(real[0]), ...plain(own), nullable }
  const choices = real.map((branch) => (isObject(branch) ? plain(branch).enum : undefined))
  return choices.every(Array.isArray) ? { ...plain(own), enum: choices.flat(), nullable } : { ...own, type: undefined }
}

/**
 * @param {Schema} schema
 * @returns {Shape}
 */
function plain(schema) {
  if ('const' in schema) return { ...schema, enum: [schema.const] }
  if (!Array.isArray(schema.type)) return schema.properties ? { type: 'object', ...schema } : schema
  const types = schema.type.filter((type) => type !== 'null')
  return { ...schema, type: types.length === 1 ? types[0] : undefined, nullable: types.length < schema.type.length }
}

/**
 * @param {string} reference
 * @param {any} root
 */
function follow(reference, root) {
  const [start, ...steps] = reference.split('/')
  const keys = steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
  return start === '#' ? keys.reduce((schema, key) => schema?.[key], root) : undefined
}
