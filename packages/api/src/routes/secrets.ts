import { route } from './route.js';

export const SECRET_ROUTES = {
  listSecrets: route('GET', '/v1/secrets', 'read', {
    summary:
      'Lists the secrets by pool and name, with their versions and the jobs that use them, and no values. A team gets those of its pools.',
    request: ({ secretsQuery }) => ({ query: secretsQuery }),
    response: ({ page, secret }) => page(secret),
  }),
  setSecret: route('PUT', '/v1/secrets/:pool/:name', 'team', {
    summary: 'Creates a secret (201) or gives it a new value (200). No task is restarted.',
    request: ({ secretBody }) => ({ body: secretBody }),
    response: ({ secret }) => secret,
    statuses: [200, 201],
  }),
  deleteSecret: route('DELETE', '/v1/secrets/:pool/:name', 'team', {
    summary: 'Deletes a secret that no job uses.',
    response: ({ secret }) => secret,
  }),
  rekeySecrets: route('POST', '/v1/secrets/rekey', 'admin', {
    summary: 'Seals every secret with the first key. It can be repeated.',
    response: ({ rekeyed }) => rekeyed,
  }),
};
