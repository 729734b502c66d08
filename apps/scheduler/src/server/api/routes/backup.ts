import { finished, Readable } from 'node:stream';
import type { Api, ApiContext } from '../context.js';
import { LIMITS } from '../limits.js';
import { Problem } from '../problems.js';
import { document, PROBLEMS } from '../schemas/common.js';
import { STORE_HEADER } from '../store-header.js';

export function addBackupRoute(api: Api, { engine, store }: ApiContext): void {
  let underWay = 0;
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
      if (underWay >= LIMITS.backups) {
        throw new Problem('rate-limited', `${LIMITS.backups} backups are under way, which is the limit. Wait for one.`);
      }
      underWay++;
      const backup = store.backup().once('close', () => underWay--);
      // A caller that has left gives its place back at once, even if it never read a byte.
      finished(reply.raw, () => backup.destroy());
      reply.header(STORE_HEADER, encodeURI(store.place));
      return reply.type('application/octet-stream').send(Readable.from(backup));
    },
  );
}
