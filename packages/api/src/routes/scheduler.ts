import type { z } from 'zod';
import { route } from './route.js';

/** The header in which a scheduler gives its own advertised URL. */
export const SCHEDULER_HEADER = 'paceline-scheduler';
/** The header that lists the advertised URLs of the others, with commas between. */
export const PEERS_HEADER = 'paceline-peers';

export const SCHEDULER_ROUTES = {
  getStatus: route('GET', '/v1/status', 'read', {
    summary: 'Gives the leader, the subscription and totals.',
    response: ({ status }) => status,
  }),
  listSchedulers: route('GET', '/v1/schedulers', 'read', {
    summary: 'Lists the leader and the standbys, and says whether they agree. A standby answers it too.',
    response: ({ z, list, time }) =>
      z.object({
        leaderUrl: z.string().optional().describe('Absent while no scheduler leads.'),
        problem: z.string().optional().describe('Why only the scheduler that answers is listed.'),
        schedulers: list(
          z.object({
            url: z.string(),
            role: z.enum(['leader', 'standby', 'stopping']),
            isSelf: z.boolean().describe('It is the one that answers.'),
            version: z.string(),
            store: z.string().describe("The store's file or server, without a password."),
            startedAt: time,
            certificateExpiresAt: time.optional().describe('Absent without TLS.'),
            versionAgrees: z.boolean(),
            settingsAgree: z.boolean().optional().describe('Absent until the two have compared them.'),
            differentSettings: list(z.string()),
            tokensAgree: z.boolean().optional().describe('Absent until the two have compared them.'),
          }),
        ).describe('Each is compared with the leader, which comes first, or else with the one that answers.'),
      }),
    isLocal: true,
  }),
  getOpenApi: route('GET', '/v1/openapi.json', 'read', {
    summary: 'Gives the OpenAPI document.',
    response: ({ z }) => z.custom<object>().meta({ type: 'object' }),
  }),
};

export type SchedulersView = z.output<ReturnType<typeof SCHEDULER_ROUTES.listSchedulers.response>>;
export type SchedulerView = SchedulersView['schedulers'][number];

/** These lie outside `/v1`, since they speak of one process and not of the cluster. */
export const PROCESS_ROUTES = {
  checkHealth: route('GET', '/healthz', 'probe', {
    summary: 'Answers 200 while the process runs.',
    response: ({ z }) => z.object({ alive: z.boolean() }),
    isLocal: true,
  }),
  checkReadiness: route('GET', '/readyz', 'probe', {
    summary: 'Answers 200 if the process leads, is subscribed and can store, and otherwise 503 with the `problem`.',
    response: ({ z, status }) =>
      status.pick({ role: true, subscribed: true, problem: true }).extend({ ready: z.boolean() }),
    statuses: [200, 503],
    isLocal: true,
  }),
  getMetrics: route('GET', '/metrics', 'read', {
    summary: 'Gives the Prometheus metrics.',
    response: ({ z }) => z.string(),
    contentType: 'text/plain',
    isLocal: true,
    isOpenWithoutTokens: true,
  }),
};
