import js from '@eslint/js'
import globals from 'globals'

const inBrowser = ['daemon/console/**', 'tests/bench/console/page.js']

export default [
  { ignores: ['target/'] },
  js.configs.recommended,
  { ignores: inBrowser, languageOptions: { globals: globals.node } },
  { files: inBrowser, languageOptions: { globals: globals.browser } },
]
