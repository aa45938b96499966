// Watches a daemon's calls as the console does, and prints how many each batch counted.

const [url, token] = process.argv.slice(2)
const socket = new WebSocket(url, ['plugd', `bearer.${Buffer.from(token).toString('base64url')}`])
socket.onopen = () => socket.send(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'watch_calls' }))
socket.onmessage = ({ data }) => {
  const batch = JSON.parse(data).params?.result
  if (batch) console.log(batch.calls.length + batch.leftOut)
}
