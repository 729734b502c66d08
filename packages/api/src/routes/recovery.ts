import { route } from './route.js';

export const RECOVERY_ROUTES = {
  pauseLaunches: route('POST', '/v1/launches/pause', 'admin', {
    summary: 'Pauses all launches. Running tasks stay.',
    response: ({ recovery }) => recovery,
  }),
  resumeLaunches: route('POST', '/v1/launches/resume', 'admin', {
    summary: 'Lets launches go on.',
    response: ({ recovery }) => recovery,
  }),
  getRecovery: route('GET', '/v1/recovery', 'read', {
    summary: 'Says what waits for an operator.',
    response: ({ recovery }) => recovery,
  }),
  subscribeRestored: route('POST', '/v1/recovery/subscribe', 'admin', {
    summary: 'Lets a restored store subscribe. It still launches and kills nothing.',
    response: ({ recovery }) => recovery,
  }),
  confirmRecovery: route('POST', '/v1/recovery/confirm', 'admin', {
    summary: 'Ends the hold on a restored store, and lets paused kills and replacements go ahead.',
    response: ({ recovery }) => recovery,
  }),
  downloadBackup: route('GET', '/v1/backup', 'admin', {
    summary: "Sends a backup of the store. It holds the jobs' secrets.",
    request: ({ z, flag }) => ({
      query: z.strictObject({
        willConfirm: flag.describe('Do not count it as the last backup until it is confirmed.'),
      }),
    }),
    response: ({ z }) => z.string().describe('JSON Lines, compressed with gzip.'),
    contentType: 'application/octet-stream',
    isStream: true,
  }),
  confirmBackup: route('POST', '/v1/backup/confirm', 'admin', {
    summary: 'Notes that a whole backup has just been saved.',
    response: ({ z, time }) => z.object({ lastBackupAt: time }),
  }),
  getLastBackup: route('GET', '/v1/backup/last', 'read', {
    summary: 'Says when the last whole backup was saved.',
    response: ({ z, time }) => z.object({ lastBackupAt: time.optional().describe('Absent if none is on record.') }),
  }),
};
