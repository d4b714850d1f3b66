const RETRY_MS = 1000;

const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);
const form = byId('arrival');

async function api(method, path, body) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(`/api${path}`, { method, headers, body: JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function notify(text, tone = 'plain') {
  byId('notice').textContent = text;
  byId('notice').dataset.tone = tone;
}

function timeSince(date) {
  const minutes = Math.floor((Date.now() - new Date(date)) / 60_000);
  if (minutes < 1) return 'just now';
  const words = new Intl.RelativeTimeFormat('en');
  if (minutes < 60) return words.format(-minutes, 'minute');
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? words.format(-hours, 'hour') : words.format(-Math.floor(hours / 24), 'day');
}

function berthOnPlan({ id, length, boat }) {
  const item = fromTemplate('berth');
  item.dataset.kind = boat?.kind ?? 'free';
  item.style.setProperty('--berth', length);
  item.style.setProperty('--boat', boat?.length ?? length - 1);
  item.title = boat?.name ?? 'Free';
  item.querySelector('svg').setAttribute('aria-label', item.title);
  item.querySelector('.sign').textContent = id;
  item.querySelector('.limit').textContent = `${length} m`;
  return item;
}

function boatRow({ id, boat }) {
  const row = fromTemplate('boat');
  row.dataset.kind = boat.kind;
  row.querySelector('.tag').textContent = id;
  row.querySelector('strong').textContent = boat.name;
  row.querySelector('.detail').textContent = `${boat.kind} · ${boat.length} m`;
  row.querySelector('time').textContent = `Arrived ${timeSince(boat.arrivedAt)}`;
  row.querySelector('time').dateTime = boat.arrivedAt;
  const button = row.querySelector('button');
  button.setAttribute('aria-label', `Depart ${boat.name}`);
  button.addEventListener('click', () => change(() => depart(boat)));
  return row;
}

function render({ berths, kinds }) {
  const taken = berths.filter((berth) => berth.boat);
  byId('moored').textContent = taken.length;
  byId('free').textContent = berths.length - taken.length;
  byId('plan').replaceChildren(...berths.map(berthOnPlan));
  byId('boats').replaceChildren(...taken.map(boatRow));
  byId('empty').hidden = taken.length > 0;
  const select = form.elements.kind;
  if (select.length === 0) select.append(...kinds.map((kind) => new Option(kind)));
}

/** Keeps trying, because the API may be starting, or restarting after a save. */
async function refresh(isRetry = false) {
  try {
    render(await api('GET', '/berths'));
    if (isRetry) notify('');
  } catch (error) {
    notify(`${error.message} Trying again…`, 'error');
    setTimeout(() => refresh(true), RETRY_MS);
  }
}

async function change(action) {
  try {
    notify(await action());
  } catch (error) {
    notify(error.message, 'error');
  }
  await refresh();
}

async function moor() {
  const { name, kind, metres } = form.elements;
  const berth = await api('POST', '/boats', {
    name: name.value,
    kind: kind.value,
    length: metres.valueAsNumber,
  });
  name.value = '';
  return `${berth.boat.name} is moored at ${berth.id}.`;
}

async function depart(boat) {
  const berth = await api('DELETE', `/boats/${boat.id}`);
  return `${boat.name} has left. ${berth.id} is free.`;
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  change(moor);
});

refresh();
