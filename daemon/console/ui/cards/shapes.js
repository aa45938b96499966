// What a card must be like. A tool may send anything, and one that does not fit is not used.

/**
 * @typedef {object} Card the members that its kind has are there
 * @property {'generic' | 'terminal' | 'diff' | 'search' | 'read' | 'web'} card
 * @property {string} [title]
 * @property {string} [kind]
 * @property {unknown} [rawInput]
 * @property {unknown[]} [content]
 * @property {string} [description]
 * @property {string} [cwd]
 * @property {string} [output]
 * @property {number} [exitCode]
 * @property {string} [signal]
 * @property {{ path: string, oldText?: string, newText: string }[]} [diffs]
 * @property {{ path: string, matches: { lineNumber: number, line: string }[] }[]} [files]
 * @property {string[]} [paths]
 * @property {number} [total]
 * @property {boolean} [truncated]
 * @property {{ number: number, text: string }[]} [lines]
 * @property {number} [totalLines]
 * @property {{ url: string, title?: string, snippet?: string, publishedAt?: string }[]} [sources]
 * @property {string} [answer]
 * @property {string} [url]
 * @property {number} [statusCode]
 */
/** @typedef {{ calls: { name: string, arguments: string, durationMs: number, isError: boolean, code?: string }[], callCount: number }} InnerCalls */
/** @typedef {(value: any) => boolean} Check */

/** @type {Check} */
const text = (value) => typeof value === 'string'
/** @type {Check} */
const number = (value) => typeof value === 'number'
/** @type {(check: Check) => Check} */
const maybe = (check) => (value) => value == null || check(value)
/** @type {(check: Check) => Check} */
const list = (check) => (value) => Array.isArray(value) && value.every(check)
/** @type {(members: Record<string, Check>) => Check} */
const object = (members) => (value) => value instanceof Object && Object.entries(members).every(([name, check]) => check(value[name]))

const source = object({ url: text, title: maybe(text), snippet: maybe(text), publishedAt: maybe(text) })
const match = object({ lineNumber: number, line: text })

/** @type {[Card['card'], Record<string, Check>][]} */
const SHAPES = [
  ['generic', { content: maybe(Array.isArray) }],
  ['terminal', { description: maybe(text), cwd: maybe(text), output: maybe(text), exitCode: maybe(number), signal: maybe(text) }],
  ['diff', { diffs: list(object({ path: text, oldText: maybe(text), newText: text })) }],
  ['search', { paths: list(text), total: number }],
  ['search', { files: list(object({ path: text, matches: list(match) })), paths: (paths) => !paths, total: number }],
  ['read', { lines: list(object({ number, text })), totalLines: number }],
  ['web', { sources: list(source), answer: maybe(text) }],
  ['web', { url: text, statusCode: number, sources: (sources) => !sources }],
]

/**
 * @param {any} card
 * @returns {Card | undefined}
 */
export function wellFormed(card) {
  return SHAPES.some(([kind, members]) => card?.card === kind && object({ title: maybe(text), ...members })(card)) ? card : undefined
}

/**
 * The calls that a script has made, if that is what a result's `meta` holds.
 * @param {any} meta
 * @returns {InnerCalls | undefined}
 */
export function innerCalls(meta) {
  const call = object({ name: text, arguments: text, durationMs: number, code: maybe(text) })
  return object({ calls: list(call), callCount: number })(meta) ? meta : undefined
}
