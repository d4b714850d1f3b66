import { api } from '../api/client.ts';

const ONLINE_MINUTES = 10;

export const GO_ONLINE = `Go online for ${ONLINE_MINUTES} minutes`;

export const goOnline = (id: string) => api.sandbox.goOnline.mutate({ id, minutes: ONLINE_MINUTES });
