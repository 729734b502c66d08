import { STORE_HEADER, type RECOVERY_ROUTES } from '@paceline/api';
import { timeText } from '@paceline/text';
import { finished, Readable } from 'node:stream';
import type { ApiContext } from '../../context.js';
import { LIMITS } from '../../limits.js';
import { Problem } from '../../problems.js';
import { onDelivered } from '../delivery.js';
import type { Handlers } from '../rights.js';

let backupsUnderWay = 0;

export const recoveryHandlers = (context: {
  readonly store: Pick<ApiContext['store'], 'lastBackupAtMs'>;
}): Handlers<typeof RECOVERY_ROUTES> => ({
  pauseLaunches: (_request, { change }) => change((commands) => commands.setLaunchesPaused(true)),
  resumeLaunches: (_request, { change }) => change((commands) => commands.setLaunchesPaused(false)),
  getRecovery: (_request, { read }) => read((views) => views.recovery()),
  subscribeRestored: (_request, { change }) => change((commands) => commands.subscribeRestored()),
  confirmRecovery: (_request, { change }) => change((commands) => commands.confirmRecovery()),

  async downloadBackup({ query }, { read, store }, reply) {
    // The backup must hold every change that has been made so far.
    await read(() => undefined);
    if (backupsUnderWay >= LIMITS.backups) {
      throw new Problem('rate-limited', `${LIMITS.backups} backups are under way, which is the limit. Wait for one.`);
    }
    backupsUnderWay++;
    const backup = store.backup().once('close', () => backupsUnderWay--);
    // A caller that has left gives its place back at once, even if it never read a byte.
    finished(reply.raw, () => backup.destroy());
    // Nobody is left to tell of a failure to note it, and the alert then says that a backup is missing.
    if (!query.willConfirm) onDelivered(reply, () => void store.noteBackup(Date.now()).catch(() => undefined));
    reply.header(STORE_HEADER, encodeURI(store.place));
    return reply.type('application/octet-stream').send(Readable.from(backup));
  },

  async confirmBackup(_request, { store }) {
    const atMs = Date.now();
    await store.noteBackup(atMs);
    return { lastBackupAt: timeText(atMs) };
  },

  async getLastBackup() {
    const atMs = await context.store.lastBackupAtMs();
    return { lastBackupAt: atMs === undefined ? undefined : timeText(atMs) };
  },
});
