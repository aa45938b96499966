// The lines that two texts share, and those that they do not.

/** @typedef {{ change: 'same' | 'added' | 'removed' | 'skipped', text: string }} Line */

/** Past this much work, what lies between the common start and end counts as replaced. */
const MAX_CELLS = 4_000_000
const CONTEXT = 3

/**
 * @param {string} oldText
 * @param {string} newText
 * @returns {Line[]}
 */
export function lineDiff(oldText, newText) {
  const [before, after] = [oldText, newText].map((text) => text.match(/[^\n]*\n|[^\n]+/g)?.slice() ?? [])
  // Of a piece of a file, the last line is the same line whether or not more follows it.
  if (!oldText.endsWith('\n') && !newText.endsWith('\n')) {
    for (const lines of [before, after]) if (lines.length) lines[lines.length - 1] += '\n'
  }
  const shortest = Math.min(before.length, after.length)
  let [start, end] = [0, 0]
  while (start < shortest && before[start] === after[start]) start++
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++
  const middle = align(before.slice(start, before.length - end), after.slice(start, after.length - end))
  return inContext([...marked('same', before.slice(0, start)), ...middle, ...marked('same', before.slice(before.length - end))])
}

/**
 * @param {Line['change']} change
 * @param {string[]} texts
 */
function marked(change, texts) {
  return texts.map((text) => ({ change, text }))
}

/**
 * By the longest common subsequence.
 * @param {string[]} before
 * @param {string[]} after
 */
function align(before, after) {
  /** @type {Line[]} */
  const lines = []
  let [i, j] = [0, 0]
  if (before.length * after.length <= MAX_CELLS) {
    const width = after.length + 1
    const shared = new Uint16Array((before.length + 1) * width)
    for (let row = before.length - 1; row >= 0; row--) {
      for (let column = after.length - 1, cell = row * width + column; column >= 0; column--, cell--) {
        shared[cell] = before[row] === after[column] ? shared[cell + width + 1] + 1 : Math.max(shared[cell + width], shared[cell + 1])
      }
    }
    while (i < before.length && j < after.length) {
      const cell = i * width + j
      const change = before[i] === after[j] ? 'same' : shared[cell + width] >= shared[cell + 1] ? 'removed' : 'added'
      lines.push({ change, text: change === 'added' ? after[j] : before[i] })
      if (change !== 'added') i++
      if (change !== 'removed') j++
    }
  }
  return [...lines, ...marked('removed', before.slice(i)), ...marked('added', after.slice(j))]
}

/** @param {Line[]} lines */
function inContext(lines) {
  /** @type {Line[]} */
  const kept = []
  lines.forEach((line, index) => {
    const near = lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1)
    if (near.some(({ change }) => change !== 'same')) kept.push(line)
    else if (kept.at(-1)?.change !== 'skipped') kept.push({ change: 'skipped', text: '' })
  })
  return kept
}
