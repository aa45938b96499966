// The inside of each kind of card.

import { h } from '../../lib/dom.js'
import { count, duration } from '../../lib/format.js'
import { pretty } from '../../lib/json.js'
import { badge } from '../parts.js'
import { codeBlock, harmless, longList, longText, outsideLink, withoutEscapes } from '../text.js'
import { contentBlocks } from './content.js'
import { lineDiff } from './line-diff.js'

/** @import { Child } from '../../lib/dom.js' */
/** @import { Card, InnerCalls } from './shapes.js' */
/** @typedef {[gutter: string | number, text: string, look?: string]} Row */

const MAX_LINE = 5000
const MARKS = { same: '', added: '+', removed: '−', skipped: '⋯' }

/** @param {string} text */
export function oneLine(text) {
  return harmless(text.length > MAX_LINE ? `${text.slice(0, MAX_LINE)}…` : text)
}

/** @param {Row[]} rows */
function listing(rows) {
  /** @param {Row} row */
  const draw = ([gutter, text, look = '']) =>
    h('div', { class: `line ${look}` }, h('span', {}, gutter), h('span', {}, oneLine(text.replace(/\r?\n$/, ''))))
  return rows.length > 0 && h('div', { class: 'listing' }, longList(rows, draw, 'line'))
}

/** @param {Card} card */
function changes({ diffs = [] }) {
  /** @type {(diff: typeof diffs[number]) => Row[]} */
  const rows = ({ path, oldText, newText }) => [
    ['', path, 'heading'],
    ...lineDiff(oldText ?? '', newText).map(({ change, text }) => /** @type {Row} */ ([MARKS[change], text, change])),
  ]
  return listing(diffs.flatMap(rows))
}

/** @param {Card} card */
function findings({ paths, files = [] }) {
  /** @type {(file: typeof files[number]) => Row[]} */
  const rows = ({ path, matches }) => [['', path, 'heading'], ...matches.map((it) => /** @type {Row} */ ([it.lineNumber, it.line]))]
  return listing(paths ? paths.map((path) => ['', path, 'bare']) : files.flatMap(rows)) || note('Nothing was found.')
}

/** @param {NonNullable<Card['sources']>[number]} source */
function source({ url, title, snippet, publishedAt }) {
  const about = [publishedAt, snippet].filter(Boolean).join(' · ')
  return h('div', { class: 'source' }, outsideLink(url, oneLine(title || url)), about && note(about))
}

/** @param {string} text */
function note(text) {
  return h('p', { class: 'muted' }, oneLine(text))
}

/**
 * What is about to be done.
 * @param {Card} card
 * @returns {Child}
 */
export function callPart(card) {
  const { title, description, cwd, rawInput, content } = card
  if (card.card === 'diff') return changes(card)
  if (card.card === 'terminal') {
    return [(description || cwd) && note([description, cwd && `in ${cwd}`].filter(Boolean).join(' · ')), title && longText(`$ ${title}`)]
  }
  const input = rawInput != null && codeBlock(typeof rawInput === 'string' ? rawInput : pretty(rawInput), card.kind === 'execute' ? 'Script' : 'Input')
  return [input, Boolean(content) && contentBlocks(content)]
}

/**
 * What came of it.
 * @param {Card | undefined} card
 * @param {unknown} content the result's own
 * @returns {Child}
 */
export function resultPart(card, content) {
  const more = Boolean(card?.truncated) && note('There is more than is shown.')
  switch (card?.card) {
    case 'terminal':
      return card.output == null ? contentBlocks(content) : longText(withoutEscapes(card.output))
    case 'diff':
      return changes(card)
    case 'search':
      return [findings(card), more]
    case 'read':
      return listing(card.lines?.map(({ number, text }) => [number, text]) ?? []) || contentBlocks(content)
    case 'web':
      if (card.sources) return [card.answer && h('p', {}, oneLine(card.answer)), longList(card.sources, source, 'source'), more]
      return [card.url && h('p', {}, outsideLink(card.url, 'Open the page')), contentBlocks(content)]
    default:
      return contentBlocks(card?.content ?? content)
  }
}

/**
 * A result in a few words, and whether they are bad news.
 * @param {Card | undefined} card
 * @returns {[text: string, isBad?: boolean]}
 */
export function gist(card) {
  switch (card?.card) {
    case 'terminal':
      return card.signal ? [`ended by ${card.signal}`, true] : card.exitCode ? [`exit status ${card.exitCode}`, true] : ['']
    case 'search':
      return [`${count(card.total ?? 0)} found`]
    case 'read':
      return [`${count(card.lines?.length ?? 0)} of ${count(card.totalLines ?? 0, 'line')}`]
    case 'web':
      return card.sources ? [count(card.sources.length, 'source')] : [`status ${card.statusCode}`, Number(card.statusCode) >= 400]
    default:
      return ['']
  }
}

/** @param {InnerCalls} record */
export function scriptCalls({ calls, callCount }) {
  /** @param {InnerCalls['calls'][number]} call */
  const draw = ({ name, arguments: given, durationMs, isError, code }) =>
    h('div', { class: 'inner-call' },
      h('b', { class: 'mono' }, oneLine(name)),
      h('span', { class: 'mono muted' }, oneLine(given)),
      Boolean(isError) && badge(oneLine(code ?? 'failed'), 'bad'),
      h('span', { class: 'muted' }, durationMs ? duration(durationMs * 1000) : '< 1 ms'))
  return [longList(calls, draw, 'call'), callCount > calls.length && note(`and ${count(callCount - calls.length)} more`)]
}
