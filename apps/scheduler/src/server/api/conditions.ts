// ETags and idempotency keys, between HTTP and the planner.
import type { JobRequest, JobView } from '@paceline/planner';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import type { changeHeaders } from './schemas/requests.js';

export function jobRequest({
  caller,
  headers,
}: Pick<FastifyRequest, 'caller'> & { headers: z.output<typeof changeHeaders> }): JobRequest {
  return {
    actor: caller?.name ?? '',
    // Proxies that compress an answer mark its ETag as weak, and people leave the quotes out.
    ifMatch: headers['if-match']?.replace(/^(?:W\/)?"(.*)"$/, '$1'),
    idempotencyKey: headers['idempotency-key'],
  };
}

export function withEtag<View extends JobView>(reply: Pick<FastifyReply, 'raw'>, view: View): View {
  reply.raw.setHeader('etag', `"${view.etag}"`);
  return view;
}
