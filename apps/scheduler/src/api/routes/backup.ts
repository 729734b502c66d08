import { Readable } from 'node:stream';
import type { Api, ApiContext } from '../context.js';
import { document, PROBLEMS } from '../schemas/common.js';
import { STORE_HEADER } from '../store-header.js';

export function addBackupRoute(api: Api, { engine, store }: ApiContext): void {
  api.get(
    '/v1/backup',
    {
      config: { needs: 'admin' },
      exposeHeadRoute: false,
      schema: {
        summary: 'Download a backup of the store',
        response: { 200: document('application/octet-stream', 'JSON Lines, compressed with gzip.'), ...PROBLEMS },
      },
    },
    async (_request, reply) => {
      await engine.read(() => undefined);
      reply.header(STORE_HEADER, encodeURI(store.place));
      return reply.type('application/octet-stream').send(Readable.from(store.backup()));
    },
  );
}
