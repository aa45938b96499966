// Line icons on a grid of 24.

import { svg } from '../lib/dom.js'

const PATHS = {
  plug: 'M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4',
  tool: 'M14 4a5.5 5.5 0 0 0-4.5 7.5L4 17l3 3 5.5-5.5A5.5 5.5 0 0 0 20 10l-3 1.5-3-1.5-1.5-3z',
  pulse: 'M3 12h4l3-7 4 14 3-7h4',
  shield: 'M12 3l7 3v6c0 4-3 7.5-7 9-4-1.5-7-5-7-9V6zM9 12l2 2 4-4',
  clock: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3 2',
  chat: 'M6 4h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-7l-5 4v-4a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2',
  bag: 'M5 8h14l1 12H4zM9 11V7a3 3 0 0 1 6 0v4',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5L20 20',
  restart: 'M19.5 13A7.5 7.5 0 1 1 18 7.5M19 3.5v5h-5',
  play: 'M8 5l11 7-11 7z',
  stop: 'M6 6h12v12H6z',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  close: 'M6 6l12 12M18 6L6 18',
  plus: 'M12 5v14M5 12h14',
  back: 'M14.5 5.5L8 12l6.5 6.5',
  moon: 'M10.5 4A8.2 8.2 0 1 0 20 13.5 6.8 6.8 0 0 1 10.5 4',
}

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg('svg', { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: PATHS[name] }))
}
