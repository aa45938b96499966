// Numbers and times as people read them.

const rounded = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 })
const whole = new Intl.NumberFormat('en')
const clockTime = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' })
const relative = new Intl.RelativeTimeFormat('en', { style: 'narrow' })

/**
 * @param {number} amount
 * @param {[number, string][]} units smallest first
 */
function scaled(amount, units) {
  const [size, unit] = units.findLast(([size]) => amount >= size) ?? units[0]
  return `${rounded.format(amount / size)} ${unit}`
}

/** @param {number} amount */
export function bytes(amount) {
  return scaled(amount, [[1, 'B'], [2 ** 10, 'KiB'], [2 ** 20, 'MiB'], [2 ** 30, 'GiB']])
}

/** @param {number} microseconds */
export function duration(microseconds) {
  return scaled(microseconds, [[1, 'µs'], [1e3, 'ms'], [1e6, 's'], [60e6, 'min'], [3600e6, 'h']])
}

/**
 * @param {number} amount
 * @param {string} [noun] in the singular
 */
export function count(amount, noun) {
  return noun ? `${whole.format(amount)} ${noun}${amount === 1 ? '' : 's'}` : whole.format(amount)
}

/** @param {number} time milliseconds since the Unix epoch */
export function clock(time) {
  return clockTime.format(time)
}

/** @param {number} time milliseconds since the Unix epoch */
export function ago(time) {
  const minutes = Math.floor((Date.now() - time) / 60e3)
  if (minutes < 1) return 'just now'
  if (minutes < 60) return relative.format(-minutes, 'minute')
  return minutes < 1440 ? relative.format(-Math.floor(minutes / 60), 'hour') : relative.format(-Math.floor(minutes / 1440), 'day')
}
