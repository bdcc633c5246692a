const MAX_LINES = 500;
const [status, messages, name, text, form, button] =
  ['#status', '#messages', '#name', '#text', 'form', 'button'].map(s => document.querySelector(s));
let socket;

function connect() {
  socket = new WebSocket(new URL('room', location.href).href.replace(/^http/, 'ws'));
  socket.onopen = () => setStatus('Connected', true);
  socket.onmessage = event => show(event.data);
  socket.onclose = event => {
    setStatus(`${event.reason || 'Disconnected'}. Reconnecting`, false);
    setTimeout(connect, 1000 + 2000 * Math.random());
  };
}

function setStatus(words, open) {
  status.textContent = words;
  button.disabled = !open;
}

function show(message) {
  const line = document.createElement('li');
  line.textContent = message; // Never innerHTML: what a member writes stays text.
  messages.append(line);
  if (messages.childElementCount > MAX_LINES) messages.firstElementChild.remove();
  line.scrollIntoView();
}

form.onsubmit = event => {
  event.preventDefault();
  socket.send(`${name.value.trim() || 'Guest'}: ${text.value}`);
  text.value = '';
};

connect();
