import { makeProject } from './project.ts';

/** The web-app fixture with a frontend on ::1 and an API on 127.0.0.1. */
export const webApp = (apiPort = 8000, services = {}) =>
  makeProject(
    {
      'berth.json': {
        services: {
          web: { command: 'node server.js ::1', port: 5173, frontend: true },
          api: { command: 'node server.js 127.0.0.1', port: apiPort },
          ...services,
        },
        env: { API_PORT: String(apiPort) },
      },
    },
    { fixture: 'web-app' },
  );

export async function openWebApp(berth, project) {
  const session = await berth.open(project);
  for (const { port } of session.ports) await berth.untilListening(session.id, port);
  return { ...session, url: (port = 5173) => session.ports.find((each) => each.port === port).url };
}

/** The route at which the fixture answers with this status, these headers and this body. */
export const replyWith = (reply) => `/reply?with=${encodeURIComponent(JSON.stringify(reply))}`;
