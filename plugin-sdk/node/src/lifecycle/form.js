// A schemastery schema as JSON Schema, for the console's form. Nothing is checked by it: Cordis does that.

/** A lazy schema may build new ones without end. */
const MAX_SCHEMAS = 1000

/**
 * @param {any} schema
 * @param {Map<unknown, string>} seen Where each was written, since one may hold itself.
 * @returns {object}
 */
export function formOf(schema, at = '#', seen = new Map()) {
  if (!schema?.meta || seen.size > MAX_SCHEMAS) return {}
  if (seen.has(schema)) return { $ref: seen.get(schema) }
  seen.set(schema, at)
  const { description, role, default: usual } = schema.meta
  const isSecret = role === 'secret'
  return {
    ...shapeOf(schema, (inner, path) => formOf(inner, `${at}/${path}`, seen)),
    description: typeof description === 'string' ? description : (description?.en ?? description?.['']),
    // A default that is text may have been read from the environment.
    default: !isSecret && ['number', 'boolean'].includes(typeof usual) ? usual : undefined,
    writeOnly: isSecret || undefined,
  }
}

/**
 * @param {any} schema
 * @param {(inner: any, path: string) => object} within
 */
function shapeOf({ type, dict = {}, list = [], inner, value, builder, meta }, within) {
  const each = (/** @type {string} */ keyword) => ({ [keyword]: [...list].map((it, index) => within(it, `${keyword}/${index}`)) })
  const property = (/** @type {string} */ key) => within(dict[key], `properties/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`)
  const keys = Object.keys(dict)
  switch (type) {
    case 'string':
    case 'boolean':
      return { type }
    case 'number':
      return { type: meta.step === 1 ? 'integer' : type, minimum: meta.min, maximum: meta.max }
    case 'const':
      return { const: value }
    case 'array':
      return { type, items: within(inner, 'items') }
    case 'dict':
      return { type: 'object', additionalProperties: within(inner, 'additionalProperties') }
    case 'object':
      return {
        type,
        properties: Object.fromEntries(keys.map((key) => [key, property(key)])),
        required: keys.filter((key) => dict[key].meta?.required),
      }
    case 'tuple':
      return each('prefixItems')
    case 'union':
      return each('anyOf')
    case 'intersect':
      return each('allOf')
    case 'transform':
    case 'lazy':
      return { allOf: [within(builder?.() ?? inner, 'allOf/0')] }
    default:
      return {}
  }
}
