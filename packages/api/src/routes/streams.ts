import { EVENT_TYPES } from '../vocabulary.js';
import type { Routes } from './route.js';

export const STREAM_ROUTES = {
  listEndpoints: {
    method: 'GET',
    path: '/v1/endpoints',
    needs: 'read',
    summary: "Lists every service's ready addresses, with its labels. `watch` streams them.",
    request: ({ z, flag }) => ({
      query: z.strictObject({
        watch: flag.describe('Send the document as a server-sent event, now and on each change.'),
      }),
    }),
    response: ({ endpoints }) => endpoints,
    isStream: true,
  },
  followEvents: {
    method: 'GET',
    path: '/v1/events',
    needs: 'read',
    summary: 'Streams what happens, as server-sent events.',
    request: ({ z, someOf }) => ({
      query: z.strictObject({
        type: someOf(EVENT_TYPES),
        job: z.string().min(1).optional().describe("Only this job's task and job events."),
      }),
    }),
    response: ({ event }) => event,
    contentType: 'text/event-stream',
    isStream: true,
  },
} as const satisfies Routes;
