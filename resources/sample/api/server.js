import { createApi } from './app.js';
import { createHarbour } from './harbour.js';

const port = Number(process.env.API_PORT ?? 8000);
const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000);

const harbour = createHarbour();
harbour.moor({ name: 'Little Tern', kind: 'Sailboat', length: 7.5 }, minutesAgo(25));
harbour.moor({ name: 'Marguerite', kind: 'Motorboat', length: 10 }, minutesAgo(190));
harbour.moor({ name: 'Halcyon', kind: 'Sailboat', length: 11.5 }, minutesAgo(3000));
harbour.moor({ name: 'Solveig', kind: 'Motorboat', length: 14.5 }, minutesAgo(1500));
harbour.moor({ name: 'Northern Star', kind: 'Trawler', length: 19 }, minutesAgo(420));

createApi(harbour).listen(port, '127.0.0.1', () => console.log(`API on http://localhost:${port}`));
