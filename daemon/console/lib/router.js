// Where the person is: `#/VIEW/ITEM`, so that every place has a link and Back works.

/**
 * What a view's module exports as `open`. `signal` fires when the person leaves. `select` gets the item in the address,
 * at first and whenever it changes.
 * @typedef {(signal: AbortSignal) => { element: HTMLElement, select?: (item: string | undefined) => void }} View
 */

/**
 * @param {string} view
 * @param {string} [item]
 */
export function linkTo(view, item) {
  return item === undefined ? `#/${view}` : `#/${view}/${encodeURIComponent(item)}`
}

/** @param {(view: string | undefined, item: string | undefined) => void} show */
export function route(show) {
  const follow = () => {
    const [, view, item] = location.hash.split('/')
    show(view, item ? decodeURIComponent(item) : undefined)
  }
  addEventListener('hashchange', follow)
  follow()
}
