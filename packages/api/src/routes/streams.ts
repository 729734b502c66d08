import { EVENT_TYPES } from '../vocabulary.js';
import { route } from './route.js';

export const STREAM_ROUTES = {
  listEndpoints: route('GET', '/v1/endpoints', 'read', {
    summary: "Lists every service's ready addresses, with its labels. `watch` streams them.",
    request: ({ z, flag }) => ({
      query: z.strictObject({
        watch: flag.describe('Send the document as a server-sent event, now and on each change.'),
      }),
    }),
    response: ({ endpoints }) => endpoints,
    isStream: true,
  }),
  listPrometheusTargets: route('GET', '/v1/endpoints/prometheus', 'read', {
    summary: "Lists the ready addresses as targets for Prometheus' HTTP discovery.",
    request: ({ z, someNames }) => ({
      query: z.strictObject({
        job: someNames.describe('Only these services, with commas between.'),
        port: someNames.describe('Only the ports with these names, with commas between.'),
      }),
    }),
    response: ({ list, targetGroup }) => list(targetGroup),
  }),
  followEvents: route('GET', '/v1/events', 'read', {
    summary: 'Streams what happens, as server-sent events. `since` or `Last-Event-ID` starts in the past.',
    request: ({ z, someOf, since, resumeHeaders }) => ({
      query: z.strictObject({
        type: someOf(EVENT_TYPES),
        job: z.string().min(1).optional().describe("Only this job's task and job events."),
        since: since.optional(),
      }),
      headers: resumeHeaders,
    }),
    response: ({ streamedEvent }) => streamedEvent,
    contentType: 'text/event-stream',
    isStream: true,
  }),
};
