// Work that lasts only as long as a signal.

/**
 * For things of which one is shown at a time. Each call of the result ends the signal that it gave before, and gives a new one.
 * @param {AbortSignal} signal ends them all
 */
export function oneAtATime(signal) {
  let current = new AbortController()
  return () => {
    current.abort()
    current = new AbortController()
    return AbortSignal.any([signal, current.signal])
  }
}

/**
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @param {() => void} act
 */
export function every(milliseconds, signal, act) {
  const timer = setInterval(act, milliseconds)
  signal.addEventListener('abort', () => clearInterval(timer))
}
