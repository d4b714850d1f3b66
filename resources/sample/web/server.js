import { fileURLToPath } from 'node:url';
import { createWeb } from './app.js';

const port = Number(process.env.WEB_PORT ?? 5173);
const apiPort = Number(process.env.API_PORT ?? 8000);
const folder = fileURLToPath(new URL('../public', import.meta.url));

createWeb({ folder, apiPort }).listen(port, '127.0.0.1', () => {
  console.log(`Harbour board on http://localhost:${port}`);
});
