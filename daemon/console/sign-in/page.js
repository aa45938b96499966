// Stands inside page.html, since no other file is served before a sign-in.

const form = /** @type {HTMLFormElement} */ (document.querySelector('form'))
const input = /** @type {HTMLInputElement} */ (document.querySelector('input'))
const complaint = /** @type {HTMLElement} */ (document.querySelector('[role=alert]'))

/** @param {string} token */
async function signIn(token) {
  if (!navigator.cookieEnabled) throw new Error('The console needs cookies.')
  const response = await fetch('console/pass', { method: 'POST', headers: { authorization: `Bearer ${token}` } })
  if (!response.ok) throw new Error((await response.json()).error.message)
  // Unlike a cookie, this is hidden from servers on the machine's other ports.
  localStorage.setItem('token', token)
  location.replace(`console/${location.hash}`)
}

/** @param {Error} [error] */
function ask(error) {
  complaint.textContent = error?.message ?? ''
  form.hidden = false
  input.focus()
}

function begin() {
  const given = new URLSearchParams(location.hash.slice(1)).get('token')
  if (given) history.replaceState(null, '', location.pathname)
  const token = given ?? localStorage.getItem('token')
  if (token) signIn(token).catch(ask)
  else ask()
}

form.addEventListener('submit', (event) => {
  event.preventDefault()
  signIn(input.value.trim()).catch(ask)
})
addEventListener('hashchange', begin)
begin()
