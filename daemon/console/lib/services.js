// The names of the services that exist, over one subscription for the whole page.

import { watch } from './api.js'

/** @type {string[] | undefined} */
let names
/** @type {EventTarget | undefined} */
let changes

/**
 * Gives the names as soon as they are known, and again at each change and reconnection.
 * @param {AbortSignal} signal
 * @param {(names: string[]) => void} onNames
 */
export function watchServices(signal, onNames) {
  const tell = () => names && onNames(names)
  changes ??= subscribe()
  changes.addEventListener('change', tell, { signal })
  if (!signal.aborted) tell()
}

function subscribe() {
  const target = new EventTarget()
  watch('watch_services', {}, new AbortController().signal, (next) => {
    names = next
    target.dispatchEvent(new Event('change'))
  })
  return target
}
